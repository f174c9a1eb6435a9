"""Korean particles depend on the word before them, which a placeholder hides from the translator."""

from __future__ import annotations

import unicodedata

# As a translator writes it; after a consonant; after a vowel.
_FORMS = (
    ("을(를)", "을", "를"),
    ("이(가)", "이", "가"),
    ("은(는)", "은", "는"),
    ("과(와)", "과", "와"),
    ("(으)로", "으로", "로"),
)
_DIGITS = dict(zip("0123456789%", "영일이삼사오육칠팔구트", strict=True))
_CLOSERS = "'\"`’”)]"
_FINALS, _RIEUL = 28, 8


def attach(word: str, rest: str) -> str:
    """`word + rest`, with the right form of a particle that starts `rest`.

    Spelling does not tell how a foreign word ends, so after one both forms stay, as in other software.
    """
    after = rest.lstrip(_CLOSERS)
    last = unicodedata.normalize("NFC", word).rstrip(_CLOSERS)[-1:]
    last = _DIGITS.get(last, last)
    for both, closed, open_ in _FORMS:
        if after.startswith(both) and "가" <= last <= "힣":
            final = (ord(last) - ord("가")) % _FINALS
            form = open_ if not final or (final == _RIEUL and open_ == "로") else closed
            return word + rest.replace(both, form, 1)
    return word + rest
