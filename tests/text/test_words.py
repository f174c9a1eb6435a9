import random
import unicodedata

import pytest

from memtui.language import korean
from memtui.search.query import haystack, needle, parse
from memtui.text.terms import fold, terms, unaccent


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The tests are failing", ["test", "fail"]),
        ("parseHTTPConfig", ["parsehttpconfig", "pars", "http", "config"]),
        ("user_id userId", ["userid", "user", "id"] * 2),
        ("URLs", ["url"]),
        ("src/cart/total.py:12", ["src", "cart", "total", "py", "12"]),
        ("Café Łódź STRASSE Straße", ["cafe", "lodz", "strass", "strass"]),
        ("Redis를 배포는", ["redi", "를", "배포", "포는"]),
        ("设置超时，锁", ["设置", "置超", "超时", "锁"]),
        ("ＡＰＩ", ["api"]),
        ("cut \ud83d\x00here—now", ["cut", "now"]),
        ("... -> _ \u3000", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


def test_decomposed_text_gives_the_same_terms():
    text = "배포는 금요일에 résumé がぎ"
    assert terms(unicodedata.normalize("NFD", text)) == terms(text)
    assert fold(unicodedata.normalize("NFD", "한글 É")) == "한글 e"


def test_a_hash_is_a_term_and_encoded_data_is_not():
    assert terms("0f" * 32) == ["0f" * 32]
    assert terms("QUJDrEVG" * 40) == []
    assert "retri" in terms("test_" + "very_long_" * 9 + "retry")


@pytest.mark.parametrize(
    ("word", "stem"),
    [("배포를", "배포"), ("서버에서는", "서버"), ("배포해줘", "배포"), ("회의", "회의"), ("경로로", "경로")],
)
def test_korean_stems(word, stem):
    assert korean.stem(word) == stem


@pytest.mark.parametrize("word", ["retry", "happy", "dying", "hoping", "possibility", "skies", "agreed"])
def test_a_stems_needle_is_in_the_word_it_came_from(word):
    assert needle(terms(word)[0]) in haystack(word)


def test_every_word_of_any_text_finds_that_text():
    rng = random.Random(7)
    alphabet = "abeinsgyXYZ019__ ./-éñßİ배포는을가책设置超カーー・\u0301\u1100\u1161\ud83d😀\n"
    for _ in range(3000):
        text = "".join(rng.choices(alphabet, k=rng.randint(1, 14)))
        for word in parse(text):
            assert word.found_in(set(terms(text))), ascii(text)
            assert word.may_be_in(haystack(text)), ascii(text)


def test_a_long_text_loses_its_accents_as_its_parts_do():
    chance = random.Random(0)
    odd = [*map(chr, range(0x80, 0x400)), *map(chr, range(0x2000, 0x2C00)), *"\u1109\u1165각ｶﾞ😅\ufe0f\ud800"]
    for _ in range(3_000):
        part = "".join(chance.choices([*"e<=", *chance.sample(odd, 4)], k=5))
        assert unaccent(f"{'x ' * 60}{part} y") == f"{'x ' * 60}{unaccent(part)} y"
