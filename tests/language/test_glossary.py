import random

import pytest

from memtui.language.glossary import glosses
from memtui.language.loanwords import Loanwords
from memtui.text.gists import gist

WORDS = "handler checkpoint prompt token bug big bag hook refactoring component layout filter button fail"
find = Loanwords(WORDS.split()).find


@pytest.mark.parametrize(
    ("korean", "english"),
    [
        ("핸들러마다", ["handler"]),
        ("체크포인트가", ["checkpoint"]),
        ("버그도", ["bug"]),
        ("컴포넌트를", ["component"]),
        ("레이아웃", ["layout"]),
        ("리팩토링해줘", ["refactoring"]),
        ("파일을", ["file"]),
        ("중복제거", ["duplicate", "remove"]),
        ("그리고", []),
        ("고양이", []),
    ],
)
def test_korean_words_get_their_english(korean, english):
    assert [gloss[0] for gloss in glosses(korean, find)] == english


def test_any_hangul_gives_only_english_words():
    draw = random.Random(1)
    for _ in range(2_000):
        word = "".join(chr(draw.randrange(0xAC00, 0xD7A4)) for _ in range(draw.randrange(1, 7)))
        assert all(gloss and all(map(str.isascii, gloss)) for gloss in glosses(word, find))


def test_a_gist_is_prose_with_identifiers_spelt_out():
    text = "# Fix `parseDate`\n\n```\ntrace\n```\n| a | b |\nSee src/app/date_utils.py at 4f9a01c3."
    assert gist(text) == "Fix parse date See date utils.py at ."
