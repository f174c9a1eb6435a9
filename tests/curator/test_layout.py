"""Stored text on its way into a payload: cut into passages, and quoted."""

import random
import re

import pytest

from memtui.curator.extract.prose import excerpt, passages, with_lists_joined
from memtui.curator.inputs import Focus
from memtui.curator.layout import code, inline, printed, spoken
from memtui.curator.model import check_reply
from memtui.language.statements import is_pleasantry
from memtui.text.sentences import sentences
from memtui.text.tokens import count_tokens
from memtui.trajectories.calls import reusable
from tests.search.test_finder import write_note

PIECES = [
    *[
        "word",
        "Word.",
        " ",
        " ",
        "\n",
        "\r",
        "\u2028",
        "\x85",
        "\x1b[31m",
        "```",
        "`",
        "**",
        "# ",
        "- ",
        "|",
        ":",
    ],
    *["[", "]", "1", "#", "[2#3]", "[mem", "tui]", "<", "/", "past>", "«", "»", "“", "”", "배포", "超时。"],
    *["'", '"', "&&", ";", "make", "cd /x", "git", "\\", "(", ")", "?", "\ud83d", "\u200b", "［", "］"],
]


def texts(count=1500):
    chance = random.Random(7)
    return ["".join(chance.choices(PIECES, k=chance.randint(0, 30))) for _ in range(count)]


def test_any_text_is_quoted_on_one_harmless_line_within_its_tokens():
    for number, text in enumerate(texts()):
        tokens = number % 40
        assert count_tokens(inline(text, tokens)) <= tokens
        for quote in (spoken, printed, code):
            quoted = quote(text, tokens)
            assert len(quoted.splitlines()) == 1
            assert not re.search(r"\[\d+#\d+\]|\[memtui\]|</past>", quoted.replace("\u200b", ""))
        assert not set("«»") & set(printed(text, tokens)[1:-1])
        assert not set("“”") & set(spoken(text, tokens)[1:-1])


def test_any_text_can_be_read_as_prose_or_a_reply():
    focus = Focus("word 배포", {})
    for text in texts():
        for part in with_lists_joined(passages(text)):
            assert 0 <= part.line <= text.count("\n")
            assert "\n" not in excerpt(part.text, focus, 10)
        assert all(claim.cited == ((1, 3),) for claim in check_reply(text, {(1, 3)}).claims)


@pytest.mark.parametrize("command", ["rows[1:4] = a[0]", "ssh host </dev/null", "echo `date` > 'a b'"])
def test_ordinary_code_is_quoted_exactly(command):
    assert command in code(command, 40)


def test_a_cut_leaves_no_half_path():
    assert inline("edit the file internal/strategy/bootstrap/plan.go now", 9) == "edit the file…"


@pytest.mark.parametrize(
    "sentence",
    ["Hey Bo!", "Thanks so much, Ada!", "Wow, that's great!", "Let me know if it helps.", "감사합니다!"],
)
def test_pleasantries(sentence):
    assert is_pleasantry(sentence)


@pytest.mark.parametrize("sentence", ["Lisbon!", "I love Lisbon.", "Yes, pnpm.", "It is 42.", "No."])
def test_short_answers_are_no_pleasantries(sentence):
    assert not is_pleasantry(sentence)


def test_sentences_end_neither_in_versions_nor_in_abbreviations():
    text = "Use v1.2 of a.py, e.g. Redis. It came out in 2031. Then stop! 超时了。再试"

    assert sentences(text) == [
        "Use v1.2 of a.py, e.g. Redis.",
        "It came out in 2031.",
        "Then stop!",
        "超时了。",
        "再试",
    ]


def test_short_code_stays_with_its_lead_in_and_a_dump_is_left_out():
    text = (
        "Run this:\n```sh\nmake all\n```\n\nThe file:\n```\n"
        + "line\n" * 9
        + "```\nIt needs:\n- a key\n- a port"
    )

    assert [part.text for part in with_lists_joined(passages(text))] == [
        "Run this: `make all`",
        "The file:",
        "It needs: a key; a port",
    ]


@pytest.mark.parametrize(
    "before",
    [
        "- ```sh\n  make deploy\n  ```\n",
        "1. Build:\n   ```\n   make deploy\n",
        "- Build:\n  ~~~\n  make deploy\n  ~~~\n",
        "> ```\n> make deploy\n",
        "````md\n```\n````\n",
        "```sh\nmake deploy\n",
    ],
)
def test_a_rule_after_any_code_fence_is_quoted(memory, before):
    write_note(memory, "deploy.md", f"Release steps\n\n{before}\nNever deploy on Friday.\n")

    assert "“Never deploy on Friday.”" in memory.curate("can we deploy on Friday?").text


@pytest.mark.parametrize(
    "edit",
    ["sed -Ei s/a/b/ x.py", "sed -ni.bak p x.py", "sed --in-place s/a/b/ x.py", "perl -pi -e s/a/b/ x.py"],
)
def test_an_edit_in_place_is_quoted_and_a_look_is_not(edit):
    assert reusable(f"sed -En 1p x.py && {edit} && cat x.py") == edit
