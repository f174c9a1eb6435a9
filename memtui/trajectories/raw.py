"""A step's records as the log holds them, fit for the screen."""

from __future__ import annotations

import json

from memtui.text.control import plain
from memtui.text.secrets import redact
from memtui.trajectories.packing import safe

_STRING_CAP = 50_000
_RECORD_CAP = 200_000


def readable(line: bytes) -> str:
    text = line.decode("utf-8", "replace").rstrip("\r\n")
    try:
        # Strings are redacted unescaped, then the whole again, for secrets that only their key gives away.
        text = json.dumps(_safe_strings(json.loads(text)), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        text = plain(text)
    return safe(redact(text), _RECORD_CAP)


def _safe_strings(value: object) -> object:
    if isinstance(value, str):
        return safe(value, _STRING_CAP)
    if isinstance(value, list):
        return [_safe_strings(item) for item in value]
    if isinstance(value, dict):
        return {key: _safe_strings(item) for key, item in value.items()}
    return value
