"""Find and redact credentials."""

from __future__ import annotations

import re
from typing import NamedTuple

REDACTED = "[redacted]"


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


_PATTERNS = {
    "private key": r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z))",
    "API key": r"\b(sk-[\w-]{20,}|gh[pousr]_\w{20,}|AKIA[0-9A-Z]{16})",
}


def find_secrets(text: str) -> list[Secret]:
    """Where the secrets are, in order and without overlaps."""
    found = [
        Secret(kind, *match.span(1))
        for kind, pattern in _PATTERNS.items()
        for match in re.finditer(pattern, text)
    ]
    apart: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if not apart or secret.start >= apart[-1].end:
            apart.append(secret)
    return apart


def redact(text: str) -> str:
    for secret in reversed(find_secrets(text)):
        text = text[: secret.start] + REDACTED + text[secret.end :]
    return text
