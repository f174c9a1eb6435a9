"""What a statement is about: its words, with inflection and synonyms folded away."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from memtui.dream import vocabulary
from memtui.text.words import terms

_LATIN = r"[^\W\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"
_TOKEN = re.compile(rf"[\uac00-\ud7a3]+|[\u3040-\u30ff\u3400-\u9fff]+|{_LATIN}+(?:[-./]{_LATIN}+)*")
_NAME = re.compile(
    r"`([^`\n]{2,60})`"
    r"|(?<![\w-])(--[a-z][\w-]+|\.[a-z][\w.]*\w|\w+(?:[_./]\w+)+|[A-Za-z]*[a-z][A-Z]\w*|[A-Z]{2,}\w*)",
    re.ASCII,
)
_NUMBER = re.compile(r"(?<![\w.:#-])\d+(?:\.\d+)*(?![\d:-])", re.ASCII)
_CLOCK = re.compile(r"\b\d{1,2}:\d\d(?::\d\d)?\b|\b\d{4}-\d\d-\d\d\b|\[redacted\]|https?://\S+")


class _Tables(NamedTuple):
    same: dict[str, str]
    phrase: re.Pattern[str]
    phrases: dict[str, str]
    filler: frozenset[str]
    korean: re.Pattern[str]
    korean_filler: frozenset[str]
    ending: re.Pattern[str]
    chinese: re.Pattern[str]


@lru_cache(maxsize=50_000)
def concepts(text: str) -> tuple[str, ...]:
    """In order of first appearance."""
    tables = _tables()
    text = _CLOCK.sub(" ", unicodedata.normalize("NFKC", text))
    text = tables.phrase.sub(lambda match: tables.phrases[re.sub("[ -]", "_", match[0].lower())], text)
    return tuple(dict.fromkeys(chain.from_iterable(map(_token_concepts, _TOKEN.findall(text)))))


def names(text: str) -> frozenset[str]:
    """The concepts that are written as code: commands, flags, files, identifiers and acronyms."""
    return frozenset(chain.from_iterable(concepts(a or b) for a, b in _NAME.findall(text))) - common()


def numbers(text: str) -> frozenset[str]:
    return frozenset(_NUMBER.findall(_CLOCK.sub(" ", text)))


def is_fragment(concept: str) -> bool:
    """Whether it is a pair of Chinese or Japanese letters, which overlaps its neighbours."""
    return "\u3040" <= concept[0] <= "\u9fff"


@cache
def common() -> frozenset[str]:
    return frozenset(concepts(vocabulary.COMMON))


@lru_cache(maxsize=50_000)
def _token_concepts(token: str) -> tuple[str, ...]:
    tables = _tables()
    if "\uac00" <= token[0] <= "\ud7a3":
        return _korean(token, tables)
    if is_fragment(token):
        return _chinese(token, tables)
    stems = [stem for stem in terms(token) if stem not in tables.filler and len(stem) > 1]
    return tuple(tables.same.get(stem, stem) for stem in stems)


def _korean(word: str, tables: _Tables) -> tuple[str, ...]:
    """Known words off the front, then the start of what is left, since Korean inflects at the end."""
    found = []
    while known := tables.korean.match(word):
        found.append(tables.same[known[0]])
        word = word[known.end() :]
    if word in tables.korean_filler or (tables.ending.fullmatch(word) and (found or len(word) < 4)):
        return tuple(found)
    ending = tables.ending.search(word, 1)
    stem = word[: ending.start()] if ending else word
    if len(stem) <= bool(found) or stem in tables.korean_filler:
        return tuple(found)
    if inner := tables.korean.search(stem, 2):
        return (*found, stem[:2], tables.same[inner[0]])
    return (*found, stem[:2], stem[2:]) if len(stem) == 4 else (*found, stem[:2])


def _chinese(run: str, tables: _Tables) -> tuple[str, ...]:
    found = []
    for position, piece in enumerate(tables.chinese.split(run)):
        if position % 2 == 0:
            found += [piece[at : at + 2] for at in range(len(piece) - 1)]
        elif piece in tables.same:
            found.append(tables.same[piece])
    return tuple(found)


@cache
def _tables() -> _Tables:
    same: dict[str, str] = {}
    phrases = {}
    for line in vocabulary.SYNONYMS.strip().splitlines():
        head, *others = line.split()
        concept = terms(head)[0]
        for word in others:
            if "_" in word:
                phrases[word] = head
            else:
                same[terms(word)[0] if word.isascii() else word] = concept
    wide = [word for word in same if not word.isascii()]
    return _Tables(
        same=same,
        phrase=re.compile(rf"\b(?:{_any_of(list(phrases)).replace('_', '[ -]')})\b", re.I | re.ASCII),
        phrases=phrases,
        filler=frozenset(terms(vocabulary.FILLER)),
        korean=re.compile(_any_of([word for word in wide if not is_fragment(word)])),
        korean_filler=frozenset(vocabulary.KOREAN_FILLER.split()),
        ending=re.compile(f"(?:{_any_of(vocabulary.KOREAN_ENDINGS.split())})$"),
        chinese=re.compile(f"({_any_of([*filter(is_fragment, wide), *vocabulary.CHINESE_FILLER.split()])})"),
    )


def _any_of(words: list[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))
