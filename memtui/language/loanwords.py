"""Recognise an English word that is written in Hangul, as `핸들러` is `handler`, by its sound.

Both spellings are reduced to rough phonemes. The consonants must agree, and the vowels choose among words.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz.fuzz import ratio

# In the order of Unicode's syllables. `c` is the sound of "ch". The filler vowel ㅡ is silent.
_INITIALS = ["g", "g", "n", "d", "d", "l", "m", "b", "b", "s", "s", "-", "j", "j", "c", "k", "t", "p", "h"]
_VOWELS = [
    "a",
    "a",
    "ia",
    "ia",
    "u",
    "e",
    "iu",
    "ie",
    "o",
    "ua",
    "ua",
    "oi",
    "io",
    "u",
    "uu",
    "ue",
    "ui",
    "iu",
    "-",
    "i",
    "i",
]
_FINALS = [
    "-",
    "k",
    "k",
    "k",
    "n",
    "n",
    "n",
    "t",
    "l",
    "k",
    "m",
    "l",
    "l",
    "l",
    "p",
    "l",
    "m",
    "p",
    "p",
    "t",
    "t",
    "n",
    "t",
    "t",
    "k",
    "t",
    "p",
    "t",
]
_FIRST_SYLLABLE = 0xAC00
# English spelling, applied in order.
_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        (r"^[kg](?=n)|^w(?=r)|(?<=[aeiou])gh|(?<=i)g(?=n$)|(?<=m)b$", ""),
        (r"(?<=s)ch", "k"),
        (r"t?ch(?!r)|t(?=ure)|(?<=s)t(?=ion)", "C"),
        (r"(?<=[aeiou])s(?=ion|ual|ure|er|e$|e[sd]$)(?<![ae]as)(?<![ao]us)(?<!as)|(?<=er)s(?=ion)", "j"),
        (r"[tsc]i(?=on|al|ent)|sh|th|sc(?=[eiy])|c(?=[eiy])", "s"),
        (r"d?g(?=e(?![trd])|i(?![tnv])|in.|y)|z", "j"),
        (r"ck|ch|[cq]", "k"),
        (r"x", "ks"),
        (r"ph|f", "p"),
        (r"v", "b"),
        (r"wh", "w"),
        (r"ng$|ng(?=[^aeioulr])", "n"),
        (r"[eiu]r+(?![aeiouyr])|(?<=..)or$", "u"),
        (r"(?<=[aeiouy])r(?![aeiouyr])|(?<=[aeiou])re$", ""),
        (r"ou", "au"),
        (r"a[iy]|a(?=[^aeiou]e$)", "ei"),
        (r"^([^aeiou]+)i(?=[^aeiou]e$)", r"\1ai"),
        (r"(?<=..[^aeiou])e$", ""),
        (r"r", "l"),
        (r"y|ee|ea", "i"),
        (r"w|oo", "u"),
    )
]
_LEAST_RATIO = 60
# Few consonants fit many words, so the vowels must fit better.
_SHORT, _LEAST_RATIO_IF_SHORT = 2, 80


class Loanwords:
    """Some English words, in lower case, to be found by their spelling in Hangul."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_consonants: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for word in words:
            sound = _english(word)
            self._by_consonants[_consonants(sound)].append((sound, word))

    def find(self, hangul: str) -> str | None:
        """The word that sounds most like it. Of equals, the one that was given first."""
        sound = _korean(hangul)
        consonants = _consonants(sound)
        least = _LEAST_RATIO_IF_SHORT if len(consonants) <= _SHORT else _LEAST_RATIO
        alike = [(ratio(sound, other), word) for other, word in self._by_consonants.get(consonants, ())]
        closeness, word = max(alike, key=lambda found: found[0], default=(0.0, ""))
        return word if closeness >= least and len(consonants) > 1 else None


def _korean(hangul: str) -> str:
    sounds = []
    for syllable in hangul:
        rest, final = divmod(ord(syllable) - _FIRST_SYLLABLE, len(_FINALS))
        initial, vowel = divmod(rest, len(_VOWELS))
        if 0 <= initial < len(_INITIALS):
            sounds += [_INITIALS[initial], _VOWELS[vowel], _FINALS[final]]
    return _single("".join(sounds).replace("-", ""))


def _english(word: str) -> str:
    for spelling, sound in _SOUNDS:
        word = spelling.sub(sound, word)
    return _single(word.lower())


def _single(sounds: str) -> str:
    return re.sub(r"(.)\1+", r"\1", sounds)


def _consonants(sounds: str) -> str:
    return re.sub("[aeiou]", "", sounds)
