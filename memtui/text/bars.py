"""A bar chart in block characters."""

from __future__ import annotations

import math
from collections.abc import Sequence

_EIGHTHS = " ▁▂▃▄▅▆▇█"


def bars(values: Sequence[int], height: int = 1) -> list[str]:
    """Lines from the top down, with a character for each value. Only a zero is blank."""
    most = max(values, default=0) or 1
    levels = [math.ceil(value * height * 8 / most) for value in values]
    return [
        "".join(_EIGHTHS[max(0, min(level - line * 8, 8))] for level in levels)
        for line in reversed(range(height))
    ]
