"""Parse a query into words to look for. There are no operators."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from memtui.language import korean
from memtui.text.terms import LONGEST_WORD, fold, is_cjk, pairs, runs, spaced, terms, word_terms

MAX_QUERY = 4_000
MAX_WORDS = 32
# Text without spaces still matches when a particle or a space inside it differs.
_LETTERS_NEEDED = 0.7
_SHORTEST_PREFIX = 3
_ASCII = bytes(range(128))
_MAY_FOLD = rb"[\xc0-\xe1\xe3-\xff]|\xe2[^\x80\x86\x94-\x97\x9c]"


class WordPiece(NamedTuple):
    """A run of one script: a word or an identifier, or Korean, Chinese or Japanese letters."""

    text: str  # folded, and without a Korean particle
    parts: tuple[str, ...]  # the terms that together make it
    alone: tuple[str, ...] = ()  # terms any one of which is as good
    prefix: bool = False  # it may be the start of a longer word

    @property
    def is_letter(self) -> bool:
        """One Korean or Chinese letter, which the index holds only inside pairs."""
        return len(self.text) == 1 and is_cjk(self.text)

    def found_in(self, terms: Set[str]) -> bool:
        if any(term in terms for term in self.alone):
            return True
        if self.is_letter:
            return any(self.text in term for term in terms)
        if self.prefix and any(term.startswith(self.text) for term in terms):
            return True
        if is_cjk(self.text) and len(self.text) > 2:
            return self._letters_in(terms) >= _LETTERS_NEEDED * len(self.text)
        return bool(self.parts) and all(part in terms for part in self.parts)

    def _letters_in(self, terms: Set[str]) -> int:
        paired = {at + side for at, pair in enumerate(self.parts) if pair in terms for side in (0, 1)}
        return sum(at in paired or letter in terms for at, letter in enumerate(self.text))


class Word(NamedTuple):
    """The text between two spaces. A path or a hyphenated name matches only with all its pieces."""

    pieces: tuple[WordPiece, ...]
    needles: tuple[tuple[bytes, ...], ...]  # any text with this word has one of each group

    def may_be_in(self, hay: bytes) -> bool:
        """A quick test on a `haystack`, with false positives but no false negatives."""
        return all(any(map(hay.__contains__, group)) for group in self.needles)

    def found_in(self, terms: Set[str]) -> bool:
        return all(piece.found_in(terms) for piece in self.pieces)


class Words:
    """A query's words, ready to be looked for in many texts. Most are one term, which a set finds at once."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.all = list(words)
        self.pieces = [piece for word in words for piece in word.pieces]
        self._plain = {word.pieces[0].parts[0]: word for word in words if _is_plain(word)}
        self._needles = [word.needles[0][0] for word in self._plain.values()]
        self._others = [word for word in words if not _is_plain(word)]
        starts = {needle(term) for piece in self.pieces for term in piece.parts + piece.alone}
        starts.update(piece.text[:-1].encode() for piece in self.pieces if piece.prefix)
        self._start = re.compile(b"|".join([*map(re.escape, sorted(starts)), rb"[\x80-\xff]"])).search

    def __len__(self) -> int:
        return len(self._plain) + len(self._others)

    def likely(self, hay: bytes) -> int:
        """An upper bound on how many of the words the text of this `haystack` has."""
        return sum(map(hay.__contains__, self._needles)) + sum(word.may_be_in(hay) for word in self._others)

    def may_count(self, chunk: bytes) -> bool:
        """Whether a run of letters may hold a term of some word."""
        return self._start(chunk.lower().replace(b"_", b"")) is not None

    def terms_in(self, text: str) -> set[str]:
        """Those terms of `text` that may count toward a word. Stemming the others would take far longer."""
        kept = filter(self.may_count, set(spaced(text).split()))
        return set(terms(b" ".join(kept).decode()))

    def found_in_text(self, text: str) -> list[Word]:
        return self.found_in(self.terms_in(text))

    def found_in(self, terms: Set[str]) -> list[Word]:
        found = [word for term, word in self._plain.items() if term in terms]
        return found + [word for word in self._others if word.found_in(terms)]


def parse(query: str) -> list[Word]:
    """The words that can be looked up. Stop words and punctuation cannot, so there may be none."""
    words = (_word(*_pieces(chunk)) for chunk in query[:MAX_QUERY].split())
    once = {tuple(piece.parts or piece.alone for piece in word.pieces): word for word in words if word.pieces}
    return list(once.values())[:MAX_WORDS]


def with_prefix(words: list[Word]) -> list[Word]:
    """The same words, the last of them perhaps not typed to its end."""
    *pieces, last = words[-1].pieces
    if is_cjk(last.text) or not _SHORTEST_PREFIX <= len(last.text) <= LONGEST_WORD:
        return words
    return [*words[:-1], _word(*pieces, last._replace(prefix=True))]


def haystack(text: str) -> bytes:
    """Text made ready for `needle`s. Looking for those is many times faster than splitting it into terms."""
    return folded_haystack(fold(text))


def folded_haystack(folded: str) -> bytes:
    return b" " + spaced(folded).replace(b"_", b"")


def folded_bytes(text: bytes) -> bytes:
    """`fold` for UTF-8. Text that is ASCII but for dashes, arrows and boxes is only put in lower case."""
    if text.isascii() or not re.search(_MAY_FOLD, text.translate(None, _ASCII)):
        return text.lower()
    return fold(text.decode("utf-8", "replace")).encode()


def needle(term: str) -> bytes:
    """The start that every spelling of a stem shares: `retr` stands for "retry" as well as "retries"."""
    if len(term) == 3 and term.endswith("ie"):
        return term[0].encode()
    return (term[:-1] if len(term) > 2 and term[-1] in "iely" else term).encode()


def _is_plain(word: Word) -> bool:
    piece = word.pieces[0]
    return len(word.pieces) == len(piece.parts) == 1 and not (piece.alone or piece.prefix or piece.is_letter)


def _word(*pieces: WordPiece) -> Word:
    groups: list[tuple[bytes, ...]] = []
    for piece in pieces:
        if is_cjk(piece.text):
            groups.append(tuple(map(str.encode, piece.parts + piece.alone)))
        else:
            groups += [tuple(map(needle, (part, *piece.alone))) for part in piece.parts or piece.alone]
    return Word(pieces, tuple(groups))


def _pieces(chunk: str) -> Iterator[WordPiece]:
    for position, run in enumerate(runs(chunk)[:MAX_WORDS]):
        if not is_cjk(run):
            whole, parts = word_terms(run)
            if whole or parts:
                yield WordPiece(fold(run).replace("_", ""), tuple(parts), (whole,) if whole else ())
        elif not (position and korean.is_suffix(run)):
            stem = korean.stem(run[: 2 * MAX_WORDS])
            yield WordPiece(stem, tuple(pairs(stem)), tuple(korean.other_forms(run)))
