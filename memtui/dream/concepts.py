"""Reduce a statement to concepts (stems, with synonyms merged), and compare statements by them."""

from __future__ import annotations

import math
import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

from memtui.language import cues, korean, vocabulary
from memtui.text.similarity import coverage, idf
from memtui.text.terms import terms

_LATIN = r"[^\W\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"
_TOKEN = re.compile(
    rf"[\uac00-\ud7a3]+|[\u3040-\u30ff\u3400-\u9fff]+|(?:(?<![\w-])--)?{_LATIN}+(?:[-./]{_LATIN}+)*"
)
_NAME = re.compile(
    r"`([^`\n]{2,60})`"
    r"|(?<![\w-])(--[a-z][\w-]+|\.[a-z][\w.]*\w|\w+(?:[_./]\w+)+|[A-Za-z]*[a-z][A-Z]\w*|[A-Z]{2,}\w*)",
    re.ASCII,
)
_KEYWORDS = re.compile(r"\b[A-Z]{2,}(?: [A-Z]{2,})+\b", re.ASCII)
_NUMBER = re.compile(r"(?<![\w.:#-])\d+(?:\.\d+)*(?![\d:-])", re.ASCII)
_CLOCK = re.compile(r"\b\d{1,2}:\d\d(?::\d\d)?\b|\b\d{4}-\d\d-\d\d\b|\[redacted\]|https?://\S+")

SAME = 0.31  # two marked lessons at least this alike say the same thing
SURE = 0.55  # alike enough to need no other sign
MOST_GAIN = 1.155  # similarity is at most this many times the overlap
_HINT = 0.28  # the cap when under two words are shared: too low to join a theme without other links

# Rarity is judged as if this many other statements had been read, or three logs would have no rare word.
_PRIOR_DOCUMENTS = 150
_EVERYDAY, _EVERYDAY_AT_LEAST = 0.05, 50  # the share, and the number, of statements that have such a word
_COMMON_SHARE = 0.4
_FRAGMENT_SHARE = 0.6
_UNIQUE_SHARE = 0.7
_SUBJECT_SHARE = 0.45
_NAME_BOOST = 1.3
# These bound the work for each statement, which keeps a dream linear in the number of lessons.
_LOOKED_UP = 8
_NEAREST = 20
_POOL = 64
_SHORTLIST = 16


class _Tables(NamedTuple):
    same: dict[str, str]
    phrase: re.Pattern[str]
    phrases: dict[str, str]
    filler: frozenset[str]
    whole: frozenset[str]
    korean: re.Pattern[str]
    korean_filler: frozenset[str]
    chinese: re.Pattern[str]


@lru_cache(maxsize=50_000)
def words(text: str) -> tuple[tuple[str, ...], ...]:
    """The concepts of each word. An identifier has several: itself, and its parts."""
    tables = _tables()
    text = _CLOCK.sub(" ", unicodedata.normalize("NFKC", text))
    text = tables.phrase.sub(lambda match: tables.phrases[re.sub("[ -]", "_", match[0].lower())], text)
    return tuple(dict.fromkeys(chain.from_iterable(map(_token_words, _TOKEN.findall(_joined(text))))))


def _joined(text: str) -> str:
    """Join keywords in capitals, such as `GROUP BY`, into one identifier."""
    return _KEYWORDS.sub(lambda run: " ".join(map("_".join, pairwise(run[0].split()))), text)


@lru_cache(maxsize=50_000)
def concepts(text: str) -> tuple[str, ...]:
    """The distinct concepts of `text`, in order of first appearance."""
    return tuple(dict.fromkeys(chain.from_iterable(words(text))))


def names(text: str) -> frozenset[str]:
    """The concepts that are written as code: commands, flags, files, identifiers and acronyms."""
    return (
        frozenset(chain.from_iterable(concepts(a or b) for a, b in _NAME.findall(_joined(text)))) - common()
    )


def numbers(text: str) -> frozenset[str]:
    return frozenset(_NUMBER.findall(_CLOCK.sub(" ", text)))


def is_fragment(concept: str) -> bool:
    """Whether it is a character bigram of Chinese or Japanese, which overlaps its neighbours."""
    return "\u3040" <= concept[0] <= "\u9fff"


@cache
def common() -> frozenset[str]:
    """The concepts that appear in any log, so that sharing one says little."""
    vague = frozenset(chain.from_iterable(map(concepts, vocabulary.VAGUE_WORDS)))
    # `Retry` and `wait` say little in a request, but a lesson may be about them.
    return vague.difference(_tables().same).union(*map(concepts, vocabulary.COMMON.split()))


@lru_cache(maxsize=50_000)
def _token_words(token: str) -> tuple[tuple[str, ...], ...]:
    tables = _tables()
    if korean.is_hangul(token):
        return tuple(zip(_korean(token, tables)))
    if is_fragment(token):
        return tuple(zip(_chinese(token, tables)))
    if token.startswith("--"):
        return ((token, *chain.from_iterable(_token_words(token[2:]))),)
    if re.fullmatch(r"[A-Za-z]+(?:[-/][a-z]+)+", token):
        # Joined by a hyphen or a slash, they are still words. A short first half is a prefix.
        parts = re.split("[-/]", re.sub(r"^(?i:(re|pre|un|non))-", r"\1", token))
        return tuple(filter(None, (_latin(part, tables) for part in parts)))
    return tuple(filter(None, [_latin(token, tables)]))


def _latin(token: str, tables: _Tables) -> tuple[str, ...]:
    found = []
    for stem in terms(token):
        if stem in tables.filler or len(stem) < 2:
            continue
        if stem.endswith("urr"):
            stem = stem[:-1]  # the stemmer gives `recur` and `recurr`
        if stem.startswith("re") and len(stem) > 5 and stem not in tables.same and stem not in tables.whole:
            stem = stem[2:]  # to rebake is to bake
        found.append(tables.same.get(stem, stem))
    return tuple(found)


def _korean(word: str, tables: _Tables) -> tuple[str, ...]:
    """The dictionary words that it starts with, then the first two syllables of the remaining stem."""
    found = []
    while known := tables.korean.match(word):
        found.append(tables.same[known[0]])
        word = word[known.end() :]
    if word in tables.korean_filler or (korean.is_suffix(word, greedy=True) and (found or len(word) < 4)):
        return tuple(found)
    stem = korean.stem(word, greedy=True)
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
        same[concept] = concept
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
        whole=frozenset(terms(vocabulary.NO_PREFIX)),
        filler=frozenset(terms(vocabulary.FILLER)),
        korean=re.compile(_any_of([word for word in wide if not is_fragment(word)])),
        korean_filler=frozenset(vocabulary.KOREAN_FILLER.split()),
        chinese=re.compile(f"({_any_of([*filter(is_fragment, wide), *vocabulary.CHINESE_FILLER.split()])})"),
    )


def _any_of(words: list[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


class Similarity:
    """IDF-weighted overlap of concepts, with document frequencies counted over `texts`."""

    def __init__(self, texts: Iterable[str]) -> None:
        distinct = self._texts = set(texts)
        self._total = len(distinct) + _PRIOR_DOCUMENTS
        self._seen = Counter(concept for text in distinct for concept in concepts(text))
        often = max(_EVERYDAY * len(distinct), _EVERYDAY_AT_LEAST)
        self._everyday = common() | {concept for concept, count in self._seen.items() if count > often}
        self._scored: dict[tuple[str, str], float] = {}
        self._weighed: dict[str, tuple[dict[str, float], float]] = {}

    def between(self, one: str, other: str) -> float:
        """`overlap`, scaled by the number of shared words, from 0 to 1. A single shared word gives 0."""
        pair = (one, other) if one < other else (other, one)
        if (score := self._scored.get(pair)) is None:
            score = self._scored[pair] = 1.0 if one == other else self._score(*pair)
        return score

    def _score(self, one: str, other: str) -> float:
        a, b = self._weigh(one)[0], self._weigh(other)[0]
        shared = a.keys() & b.keys()
        count = min(self._count_shared(one, shared), self._count_shared(other, shared))
        if count <= 1:
            return 0.0
        # Two shared words are often chance, and four seldom are.
        score = min(1.0, self.overlap(one, other) * min(math.sqrt(count / 3), MOST_GAIN))
        if count < 2 and len(shared) < min(len(a), len(b)):
            return min(score, _HINT)
        if score >= SAME * 0.7 and _is_subject(one, shared) and _is_subject(other, shared):
            return score * _SUBJECT_SHARE
        return score

    def overlap(self, one: str, other: str) -> float:
        """The shared weight over a weighted geometric mean of the two totals, as in cosine similarity."""
        (a, total_a), (b, total_b) = self._weigh(one), self._weigh(other)
        weight = math.fsum(a[concept] + b[concept] for concept in a.keys() & b.keys()) / 2
        # Leaning to the shorter one lets a terse rule match the same rule with its story.
        scale = min(total_a, total_b) ** 0.6 * max(total_a, total_b) ** 0.4
        return min(1.0, float(weight / scale)) if weight else 0.0

    def coverage(self, text: str, *by: str) -> float:
        """The share of the weight of `text` that the texts `by` contain."""
        return coverage(self._weigh(text)[0], _pooled(by))

    def shared(self, text: str, *by: str) -> float:
        """How many words of `text` the texts `by` contain."""
        return self._count_shared(text, _pooled(by))

    def having(self, wanted: Iterable[str]) -> set[str]:
        """The texts that have all these concepts, of which there must be one."""
        return set.intersection(*sorted((self._holders[concept] for concept in wanted), key=len))

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for text in self._texts:
            for concept in concepts(text):
                found[concept].add(text)
        return found

    def _count_shared(self, text: str, shared: set[str]) -> float:
        """How many of its words are shared. An everyday word counts for less, an identifier for more."""
        total, last = 0.0, " "
        for word in words(text):
            if shared.isdisjoint(word):
                continue
            if len(word) > 1 and word[0] in shared:
                total += 1.5
            else:
                overlaps = is_fragment(word[0]) and word[0][0] == last[-1]
                total += 0.5 if overlaps or shared.intersection(word) <= self._everyday else 1
            last = word[0]
        return total

    def _weigh(self, text: str) -> tuple[dict[str, float], float]:
        if (known := self._weighed.get(text)) is None:
            named = names(text)
            weights: dict[str, float] = {}
            for word in words(text):
                for position, concept in enumerate(word):
                    whole = _NAME_BOOST if concept in named or len(word) > 1 else 1
                    weight = self._rarity(concept) * (1 / (len(word) - 1) if position else whole)
                    weights[concept] = max(weight, weights.get(concept, 0))
            known = self._weighed[text] = weights, sum(weights.values())
        return known

    def _rarity(self, concept: str) -> float:
        # A lesson's own repeats must not make its words look common, so the first few are free.
        rarity = idf(self._total, max(self._seen[concept], 4))
        # Nothing else has this word, so it is as likely a turn of phrase as a difference.
        rarity *= _UNIQUE_SHARE if self._seen[concept] == 1 else 1
        if concept in common():
            return rarity * _COMMON_SHARE
        return rarity * _FRAGMENT_SHARE if is_fragment(concept) else rarity


def _pooled(texts: Iterable[str]) -> set[str]:
    return set().union(*map(concepts, texts))


def _is_subject(text: str, shared: set[str]) -> bool:
    """Whether only a compound noun such as `user export job` is shared, and `text` says more than it."""
    tokens, count = text.split(), shared - common()
    places = [at for at, token in enumerate(tokens) if not count.isdisjoint(concepts(token))]
    if not places or len(set(concepts(text)) - shared - common()) < 2:
        return False
    start, end = places[0], places[-1] + 1
    while start and not shared.isdisjoint(concepts(tokens[start - 1])):
        start -= 1
    while end < len(tokens) and not shared.isdisjoint(concepts(tokens[end])):
        end += 1
    run = tokens[start:end]
    joined = all(concepts(token) and not cues.ENDS_PHRASE.search(token) for token in run[:-1])
    commands = cues.OPENS_SENTENCE.fullmatch(run[0]) and (not start or tokens[start - 1].lower() != "the")
    unspaced = any(map(is_fragment, shared))
    return joined and 1 + unspaced <= len(run) <= 4 and not commands


def _share_enough(one: set[str], other: Sequence[str]) -> bool:
    """Two concepts, or the only one that a terse statement has."""
    return len(one.intersection(other)) >= min(2, len(one), len(other))


class Shortlist:
    """An inverted index of `texts`. It finds the few that share rare concepts with a statement, by BM25."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._holding: dict[str, list[int]] = defaultdict(list)
        for at, text in enumerate(texts):
            for concept in concepts(text):
                self._holding[concept].append(at)

    def of(self, text: str, near: int | None = None) -> list[int]:
        """Positions in `texts`. For a frequent concept, only the texts around position `near` are tried."""
        query = sorted((c for c in concepts(text) if c in self._holding), key=lambda c: len(self._holding[c]))
        query = [concept for concept in query if near is None or self._holding[concept] != [near]][
            :_LOOKED_UP
        ]
        pool: set[int] = set()
        for concept in query:
            holders = self._holding[concept]
            middle = len(holders) if near is None else bisect_left(holders, near)
            pool.update(holders[max(middle - _NEAREST, 0) : middle + _NEAREST])
            if len(pool) >= _POOL:
                break
        wanted = set(concepts(text))
        found = sorted(at for at in pool if at != near and _share_enough(wanted, concepts(self._texts[at])))
        if len(found) <= _SHORTLIST:
            return found
        scores = self._bm25.get_batch_scores(query, found)
        return [at for _, at in sorted(zip(scores, found, strict=True), reverse=True)[:_SHORTLIST]]

    @cached_property
    def _bm25(self) -> Any:
        import numpy
        from rank_bm25 import BM25Plus

        # Okapi's variant scores zero or less in a small corpus.
        ranker = BM25Plus([concepts(text) for text in self._texts], delta=0)
        ranker.doc_len = numpy.array(ranker.doc_len)  # or it converts the whole list for every query
        return ranker
