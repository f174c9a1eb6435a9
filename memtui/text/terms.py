"""Split text into the terms that search, retrieval and dreams compare."""

from __future__ import annotations

import re
import threading
import unicodedata
from functools import cache, lru_cache
from typing import Any

import Stemmer

from memtui.language.vocabulary import STOP_WORDS

# Long enough for a SHA-256 in hex. Anything longer without an underscore is encoded data.
LONGEST_WORD = 64

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0002ffff"
_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?:s(?![a-z])|(?![a-z]))[0-9]*|[A-Z]?[^A-Z_]+")
_SEPARATORS = bytes(b if b > 127 or b == ord("_") or chr(b).isalnum() else ord(" ") for b in range(256))
# Letters whose accent Unicode does not take apart.
_STROKED = str.maketrans("øØłŁđĐı", "oOlLdDi")
_ASCII, _SHORT = bytes(range(128)), 100
_REMEMBERED_WORDS = 200_000
_REMEMBERED_TEXTS = 16_384


def fold(text: str) -> str:
    """Text for comparing: composed Hangul, no accents, lower case."""
    return unaccent(text).casefold()


def terms(text: str) -> list[str]:
    """Word stems, identifiers whole and in parts, and pairs of Korean, Chinese or Japanese letters."""
    return spaced_terms(text).split()


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def term_set(text: str) -> frozenset[str]:
    """The terms of a short text that may be asked about again, such as a sentence or a command."""
    return frozenset(terms(text))


def spaced_terms(text: str) -> str:
    """`terms` in one string, each followed by a space. Every byte of a log's text comes through here."""
    return "".join(map(_cache.__getitem__, spaced(text).split()))


def spaced(text: str) -> bytes:
    """`text` in UTF-8, with a space for each ASCII character that cannot be part of a word."""
    return text.encode("utf-8", "replace").translate(_SEPARATORS)


def runs(text: str) -> list[str]:
    """Words and identifiers as written but for accents, cut where the script changes."""
    if text.isascii():
        return spaced(text).decode().split()
    text = unaccent(text)
    if max(text, default="") < "\u3040":
        return _WORD.findall(text)
    stretches = enumerate(_cjk_pattern().split(text))
    return [run for at, stretch in stretches for run in ([stretch] if at % 2 else _WORD.findall(stretch))]


def is_cjk(run: str) -> bool:
    """Whether a run or a term is in a script whose words cannot be told by spaces."""
    first = run[0]
    return "\u3040" <= first <= "\u9fff" or "\uac00" <= first <= "\ud7a3" or first >= "\U00020000"


def pairs(letters: str) -> list[str]:
    """Each two neighbouring letters, or the one letter that there is."""
    return [letters[at : at + 2] for at in range(max(len(letters) - 1, 1))]


def unaccent(text: str) -> str:
    if text.isascii():
        return text
    if len(text) > _SHORT:
        # A long text is often ASCII but for a few dashes and ellipses, which can be replaced one by one.
        odd = text.encode("utf-8", "surrogatepass").translate(None, _ASCII).decode("utf-8", "surrogatepass")
        if len(odd) < len(text) // 8 and all(map(_stands_alone, letters := set(odd))):
            for letter in letters:
                text = text.replace(letter, _unaccented(letter))
            return text
    return _without_accents(text)


def _without_accents(text: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", re.sub("[øØłŁđĐı]", lambda m: m[0].translate(_STROKED), bare))


def parts_of(word: str) -> list[str]:
    """The words of an identifier, as written."""
    return _PART.findall(word)


_unaccented = cache(_without_accents)


def _stands_alone(letter: str) -> bool:
    """Whether it is a Latin letter, punctuation or a symbol, none of which joins with its neighbours."""
    is_symbol = "\u2000" <= letter < "\u20d0" or "\u2100" <= letter < "\u2c00"
    return letter < "\u0250" or is_symbol or letter == "\ufe0f" or "\U0001f300" <= letter < "\U0001fb00"


def word_terms(word: str) -> tuple[str, list[str]]:
    """The term for an identifier as a whole, if it has several parts, and the terms of its parts."""
    if len(word) > LONGEST_WORD and "_" not in word:
        return "", []
    parts = [part.casefold() for part in parts_of(word)]
    whole = "".join(parts)
    stem = _stemmer.stem
    return (
        stem(whole) if len(parts) > 1 and len(whole) <= LONGEST_WORD else "",
        [stem(part) for part in parts if part not in STOP_WORDS and len(part) <= LONGEST_WORD],
    )


@cache
def _cjk_pattern() -> re.Pattern[str]:
    # Compiling these ranges takes milliseconds, which a hook with an English prompt need not pay.
    return re.compile(f"([{_CJK}]+)")


class _Stemmer(threading.local):
    """One for each thread: a stemmer keeps state while it works."""

    def __init__(self) -> None:
        self.stem: Any = Stemmer.Stemmer("english", 0).stemWord


class _TermCache(dict[bytes, str]):
    """Each chunk's terms. Text repeats its words, so nearly every look-up stays in C."""

    def __missing__(self, chunk: bytes) -> str:
        text = chunk.decode()
        if chunk.isalnum() and (chunk.islower() or chunk.isdigit()):
            found = "" if text in STOP_WORDS or len(text) > LONGEST_WORD else _stemmer.stem(text) + " "
        else:
            found = "".join([term + " " for run in runs(text) for term in _run_terms(run)])
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        if len(chunk) <= LONGEST_WORD:
            self[chunk] = found
        return found


def _run_terms(run: str) -> list[str]:
    if is_cjk(run):
        return pairs(run)
    whole, parts = word_terms(run)
    return [whole, *parts] if whole else parts


_stemmer = _Stemmer()
_cache = _TermCache()
