"""Measures of how alike two texts are: IDF, BM25, Jaccard, cosine, and the test for a near duplicate."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence, Set

# Finds the pairs of texts, by their positions, whose embeddings have at least the given cosine.
ClosePairs = Callable[[Sequence[str], float], Iterable[tuple[int, int]]]

# Tantivy's parameters, so that a score from here can be compared with one from the search index.
_K1, _B = 1.2, 0.75

# A near duplicate has at least this edit similarity, out of 100. Shorter texts must be equal.
_LEAST_RATIO = 92
SHORTEST_INEXACT = 40
# Of a longer text, this many characters at each end are compared.
COMPARED_LENGTH = 2000
# Compiled on first use, since the hook needs neither.
_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"
_NUMBER_OR_NEGATION = r"\d+|\b(?:no|not|never|t|without)\b|[不没别않안말]"


def idf(total: float, holders: float) -> float:
    """The smoothed inverse document frequency of a term that `holders` of `total` documents contain."""
    return math.log(1 + total / holders)


def bm25_idf(total: float, holders: float) -> float:
    """IDF as BM25 has it, which falls to nearly 0 for a term that every document contains."""
    return idf(total - holders + 0.5, holders + 0.5)


def bm25(counts: Counter[str], weights: Mapping[str, float], average_length: int) -> float:
    """The BM25 score of a document with these term counts. `weights` holds the IDF of each query term."""
    damping = _K1 * (1 - _B + _B * counts.total() / average_length)
    return sum(w * (_K1 + 1) * counts[t] / (counts[t] + damping) for t, w in weights.items() if t in counts)


def jaccard(one: Set[object], other: Set[object]) -> float:
    """The size of the intersection over the size of the union; 0 for empty sets."""
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0


def cosine(one: Set[object], other: Set[object]) -> float:
    """The cosine similarity of two sets, as binary vectors; 0 for empty sets."""
    shared = len(one & other)
    return shared / math.sqrt(len(one) * len(other)) if shared else 0.0


def coverage(weights: Mapping[str, float], terms: Container[str]) -> float:
    """The share of the total weight that belongs to `terms`: weighted containment."""
    shared = math.fsum(weight for term, weight in weights.items() if term in terms)
    return shared / math.fsum(weights.values()) if shared else 0.0


def normalized(text: str) -> str:
    """The words of `text` without case or punctuation. Exact duplicates are equal in this form."""
    return " ".join(re.findall(_WORD, text.casefold()))


def near_duplicate(one: str, other: str) -> bool:
    """Whether two texts differ by only a few letters, none of which changes a number or a negation."""
    from rapidfuzz.fuzz import ratio

    one, other = normalized(one), normalized(other)
    if min(len(one), len(other)) < SHORTEST_INEXACT:
        return bool(one) and one == other
    ends = (slice(COMPARED_LENGTH), slice(-COMPARED_LENGTH, None))
    close = all(ratio(one[end], other[end], score_cutoff=_LEAST_RATIO) for end in ends)
    return close and re.findall(_NUMBER_OR_NEGATION, one) == re.findall(_NUMBER_OR_NEGATION, other)


def numbers_and_negations(text: str) -> list[str]:
    """The numbers of `text` in order, with "not" for each negation, however it is spelt."""
    found = re.findall(rf"{_NUMBER_OR_NEGATION}|\b(?:dont|avoid|stop|instead of)\b|지 마", normalized(text))
    return [word if word.isdigit() else "not" for word in found]
