"""Split text into the terms that search, retrieval and dreams compare."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import chain

import Stemmer

_STOP_WORDS = """
a about after again all also am an and any are as at be been before being but by can could d did do does
doing for from had has have having he her here hers him his how i if in into is it its just ll m me my of
on or our ours re s she should so some such t than that the their them then there these they this those to
too us ve very was we were what when where which while who whom why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"
_RUN = re.compile(f"([{_CJK}]+)|([^\\W{_CJK}]+)")
_PART = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[^A-Z_]+")
_LONGEST_WORD = 48


def fold(text: str) -> str:
    """Text for comparing: composed Hangul, no accents, lower case."""
    return _unaccent(text).casefold()


def terms(text: str) -> list[str]:
    """Word stems, identifiers whole and in parts, and pairs of Korean, Chinese or Japanese letters."""
    return list(chain.from_iterable(map(_chunk_terms, text.split())))


def _unaccent(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


@lru_cache(maxsize=100_000)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    found: list[str] = []
    for letters, word in _RUN.findall(_unaccent(chunk)):
        if letters:
            found += [letters[at : at + 2] for at in range(max(len(letters) - 1, 1))]
        elif len(word) <= _LONGEST_WORD:
            found += _word_terms(word)
    return tuple(found)


@lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[str, ...]:
    parts = [part.casefold() for part in _PART.findall(word)]
    whole = ["".join(parts)] if len(parts) > 1 else []
    # A stemmer is not safe to share between threads, and is cheap to make.
    return tuple(Stemmer.Stemmer("english", 0).stemWords([w for w in whole + parts if w not in STOP_WORDS]))
