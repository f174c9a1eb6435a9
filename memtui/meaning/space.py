"""Compare a request with the embedded episodes, their words, and notes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from memtui.language import glossary, korean
from memtui.language.loanwords import Loanwords
from memtui.meaning.encoder import Encoder, Vectors
from memtui.store.formats import digest
from memtui.store.vectors import EpisodeVectors
from memtui.text import gists
from memtui.text.terms import is_cjk, pairs, runs, terms

_MOST_WORDS = 12_000
_WORDS_READ = 24  # of a request
_NEIGHBOURS, _MOST_PAIRED = 5, 12
# Two words' cosine, measured from the vocabulary's centre, at which one begins to stand for the other.
_UNRELATED = 0.3
_OTHER_GLOSS = 0.7
# Word by word: the cosine from which two words count for anything, BM25's saturation, and the share of an
# episode's nearness. The rest comes from the whole texts.
_FAINT, _SATURATION, _WORD_BY_WORD = 0.1, 1.2, 0.4
# Some episode always has the nearest words, and that alone must not make it close.
_MOST_RAISED = 1.3
# Notes that were written since the last sync are embedded while a request waits, up to this many.
_EMBEDDED_AT_ONCE = 16


def packed(vectors: Vectors) -> bytes:
    return vectors.astype("<f2").tobytes()


def matrix(rows: Iterable[bytes | None], size: int) -> Vectors:
    """The `packed` vectors as rows. A missing one is zeros, which is close to nothing."""
    data = b"".join(row or bytes(2 * size) for row in rows)
    return np.frombuffer(data, "<f2").astype(np.float32).reshape(-1, size)


def close_pairs(rows: Sequence[bytes | None], least: float) -> list[tuple[int, int]]:
    """Each row after the nearest few of the earlier rows whose cosine with it is at least `least`."""
    vectors = matrix(rows, len(next(filter(None, rows), bytes(2))) // 2)
    found = []
    for at in range(1, len(vectors)):
        cosines = vectors[:at] @ vectors[at]
        close = np.flatnonzero(cosines >= least)
        found += [(int(other), at) for other in close[np.argsort(-cosines[close])[:_MOST_PAIRED]]]
    return found


def vocabulary(episodes: Iterable[EpisodeVectors]) -> list[str]:
    """The episodes' words, the most used first."""
    counts = Counter(word for episode in episodes for word in episode.words.split())
    return [word for word, _ in counts.most_common(_MOST_WORDS)]


class Space:
    """The vectors of one scope. `words` and `notes` are by the digests of their texts."""

    def __init__(
        self,
        encoder: Encoder,
        episodes: Mapping[int, EpisodeVectors],
        words: Mapping[int, bytes],
        notes: Mapping[int, bytes],
    ) -> None:
        self.encoder, self.numbers = encoder, list(episodes)
        self.episodes = matrix((one.data for one in episodes.values()), encoder.size).reshape(
            -1, 2, encoder.size
        )
        self.in_korean = np.array([one.korean for one in episodes.values()], bool)
        self._vocabulary, self._notes = vocabulary(episodes.values()), dict(notes)
        embedded = {word: data for word in self._vocabulary if (data := words.get(digest(word)))}
        self._places = {word: at for at, word in enumerate(embedded)}
        self._terms = [terms(word)[0] for word in embedded]
        rows = matrix(embedded.values(), encoder.size)
        # Single words all lie close together, so they are compared by their directions from their centre.
        self._centre = rows.sum(axis=0) / max(len(rows), 1)
        self._words = self._centred(rows)
        held = [[self._places[w] for w in one.words.split() if w in embedded] for one in episodes.values()]
        self._lengths = np.array([len(own) for own in held], int)
        # For each episode, the share of its words that have vectors. The newest and the rarest have none.
        self.covered = self._lengths / [max(len(one.words.split()), 1) for one in episodes.values()]
        self._held = np.fromiter(chain.from_iterable(held), int)
        self._holders = np.repeat(np.arange(len(held)), self._lengths)

    @cached_property
    def loanword(self) -> Callable[[str], str | None]:
        return Loanwords(word for word in self._vocabulary if word.isascii()).find

    def compared(self, words: Sequence[str]) -> list[Vectors]:
        """For each word, its cosine with every word of the vocabulary."""
        if len(self._terms) <= _NEIGHBOURS:
            return []
        new = [word for word in words if word not in self._places]
        made = dict(zip(new, self._centred(self.encoder.encode(new)), strict=True))
        return [self._words @ (made[w] if w in made else self._words[self._places[w]]) for w in words]

    def neighbours(self, cosines: Vectors) -> dict[str, float]:
        """The terms that mean nearly the same as a `compared` word, each with a share up to 1."""
        shares: dict[str, float] = {}
        # A word's other forms come first, and have one term.
        for at in np.argsort(-cosines)[: _NEIGHBOURS * 3]:
            if len(shares) < _NEIGHBOURS and cosines[at] > _UNRELATED:
                shares.setdefault(self._terms[at], float(cosines[at] - _UNRELATED) / (1 - _UNRELATED))
        return shares

    def word_by_word(self, compared: Sequence[Vectors]) -> Vectors:
        """Each episode's BM25 for the `compared` words, where a near word counts as a part of one."""
        scores = np.zeros(len(self._lengths), np.float32)
        for cosines in compared:
            parts = np.square(np.maximum(cosines - _FAINT, 0) / (1 - _FAINT))
            counts = np.bincount(self._holders, parts[self._held], len(scores))
            found = counts / (counts + _SATURATION * self._lengths.clip(1) / self._lengths.mean())
            scores += -np.log(found.mean() + 0.01) * found
        return scores

    def notes(self, texts: Sequence[str]) -> Vectors:
        """A text that is not embedded yet has a vector of zeros."""
        new = [text for text in dict.fromkeys(texts) if digest(text) not in self._notes][:_EMBEDDED_AT_ONCE]
        self._notes.update(zip(map(digest, new), map(packed, self.encoder.encode(new)), strict=True))
        return matrix((self._notes.get(digest(text)) for text in texts), self.encoder.size)

    def _centred(self, vectors: Vectors) -> Vectors:
        moved = vectors - self._centre
        directions: Vectors = moved / np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), 1e-6)
        return directions


class Sense:
    """What one request means, in a `Space`."""

    def __init__(self, space: Space, request: str) -> None:
        self._space = space
        self.english: list[str] = []  # for its Korean words
        self.translated: set[str] = set()  # the terms of those Korean words
        self.related: dict[str, float] = {}  # terms that it may have been said in, with their shares
        opening = gists.gist(request)
        plain = [word for run in runs(opening) for word in self._in_english(run)]
        words = [word for word in dict.fromkeys(map(str.lower, plain)) if word.isalpha() and terms(word)]
        spaced = [word for word in words if not is_cjk(word)]
        self._compared = space.compared(spaced[:_WORDS_READ])
        self._share_compared = len(spaced) / max(len(words), 1)
        for cosines in self._compared:
            self._relate(space.neighbours(cosines))
        # A Korean text is compared with the request as it was written, and any other with its English words.
        texts = [opening, " ".join(plain)] if self.english else [opening]
        self._vectors = space.encoder.encode(texts)[[0, -1]].T

    @property
    def vectors(self) -> list[list[float]]:
        """The request as it was written, and in English words if it has Korean ones."""
        return [vector.tolist() for vector in self._vectors.T[: 1 + bool(self.english)]]

    def _in_english(self, run: str) -> list[str]:
        if not korean.is_hangul(run):
            return [run]
        found = glossary.glosses(run, self._space.loanword)
        for first, *others in found:
            self.english.append(first)
            self.translated.update(pairs(run))
            self._relate(dict.fromkeys(terms(" ".join(others)), _OTHER_GLOSS))
        return [first for first, *_ in found]

    def _relate(self, shares: Mapping[str, float]) -> None:
        for term, share in shares.items():
            self.related[term] = max(share, self.related.get(term, 0.0))

    @cached_property
    def episodes(self) -> dict[int, float]:
        """Each episode's nearness to the request, on the scale of a cosine, by number, the nearest first."""
        space = self._space
        both = space.episodes @ self._vectors
        request, conclusion = np.where(space.in_korean[:, None], both[..., 0], both[..., 1]).T
        near = (2 * request + conclusion + 2 * np.maximum(request, conclusion)) / 5
        # One vector blurs a text's particulars. Korean and Chinese words have no vectors of their own.
        share = _WORD_BY_WORD * self._share_compared * space.covered * ~space.in_korean
        if share.any() and (by_word := space.word_by_word(self._compared) * (share > 0)).max() > 0:
            blended = near + share * (by_word / by_word.max() * near.max() - near)
            near = np.minimum(blended, np.maximum(near * _MOST_RAISED, near))
        return {space.numbers[at]: float(near[at]) for at in np.argsort(-near, kind="stable")}

    def notes(self, texts: Sequence[str]) -> list[float]:
        """The cosine of each note's gist with the request."""
        return [float(cosine) for cosine in (self._space.notes(texts) @ self._vectors).max(axis=1)]
