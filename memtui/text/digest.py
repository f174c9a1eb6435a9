"""A short fingerprint that fits an SQLite integer."""

from __future__ import annotations

from hashlib import blake2b


def digest(value: str | bytes) -> int:
    data = value.encode("utf-8", "surrogatepass") if isinstance(value, str) else value
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
