"""Estimate model tokens without a tokenizer, erring high so that a budget holds."""

from __future__ import annotations

import math
import re

# Each match is about one token: a short word or part of a long one, a few digits, a little punctuation.
_ASCII_PIECE = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,2}|\n+")
_ASCII_PER_TOKEN = 4
# Outside ASCII the cost follows UTF-8 length: 1.2 tokens for a Hangul syllable or a Chinese character.
_TOKENS_PER_WIDE_BYTE = 0.4


def count_tokens(text: str) -> int:
    narrow = len(text.encode("ascii", "ignore"))
    wide_bytes = len(text.encode("utf-8", "surrogatepass")) - narrow
    pieces = max(len(_ASCII_PIECE.findall(text)), narrow / _ASCII_PER_TOKEN)
    return math.ceil(pieces + wide_bytes * _TOKENS_PER_WIDE_BYTE)


def clip_tokens(text: str, budget: int) -> str:
    """The longest start of `text` that fits in `budget` tokens, with an ellipsis if it was cut."""
    longest = max(budget, 0) * _ASCII_PER_TOKEN
    if len(text) <= longest and count_tokens(text) <= budget:
        return text
    low, high = 0, min(len(text), longest)
    while low < high:
        middle = (low + high + 1) // 2
        if count_tokens(text[:middle] + "…") <= budget:
            low = middle
        else:
            high = middle - 1
    return text[:low].rstrip() + "…" if low else ""
