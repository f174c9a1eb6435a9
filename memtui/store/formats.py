"""The field order of every record that is stored as a JSON array, and the hash that stands for a stored name.

Records are written and read by these names, never by the order of a named tuple's fields. Existing stores
hold these orders, so only ever add a name at the end, for a field that has a default.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Format = tuple[str, ...]
_Record = TypeVar("_Record")


def _format(names: str) -> Format:
    return tuple(names.split())


# A line of `steps.data`.
STEP = _format(
    "line block kind text time tool action files diff output error rejected result_line subagent correction"
    " rewound escalated elsewhere"
)
# The columns that `episodes.digest` covers, before the steps.
EPISODE_DIGEST = _format(
    "line block time steps prompts tool_calls errors tokens result judge reason task files_read files_edited"
    " automated"
)

# The header of a chunk in the archive is [LABEL, PIECE].
LABEL = _format("id project agent session subagent parent source encoding claimed settled family")
PIECE = _format("name version start size lines")

# A file in `handovers/`, which holds its sources.
HANDOVER = _format("id project session via time task text tokens curator sources helpful moment subagent")
HANDOVER_SOURCE = _format("kind id trajectory project title cited step_ids why helpful")
# `handover_sources.detail`. The other fields of a source are columns.
SOURCE_DETAIL = _format("trajectory title cited step_ids why")

# `staged.lessons` is a list of lessons. `themes.data` is a theme, which holds lessons and passages.
LESSON = _format(
    "text source line day mark context fingerprint kind step trajectory lasting aside pasted author"
)
PASSAGE = _format("id file line text")
THEME = _format(
    "id lessons action wording reason hold note kept known tasks akin idle_days by origin wordings features"
)
# `diary.data`. `diary_themes.data` is [survived, DIARY_THEME].
DIARY_ENTRY = _format(
    "date project time logs episodes staged themes gates proposed rejected survivors near_misses"
    " auto_approved notices model_tokens"
)
DIARY_THEME = _format("id action text score reason")

# A project's trained ranking weights, in `state`.
TRAINED_WEIGHTS = _format("weights fitted_until")


def write(format: Format, record: object, /, **given: object) -> list[Any]:
    """The record's fields in stored order. `given` replaces some, such as nested records already written."""
    return [given[name] if name in given else getattr(record, name) for name in format]


def read(format: Format, kind: Callable[..., _Record], values: Sequence[Any], /, **given: object) -> _Record:
    """The record whose stored fields are `values`. `given` adds or replaces fields.

    Values stay as JSON has them: the caller converts lists, dates and nested records. Raises TypeError if
    they cannot be such a record.
    """
    if len(values) > len(format):
        raise TypeError(f"{len(values)} values for {len(format)} fields")
    if not given and getattr(kind, "_fields", None) == format:
        return kind(*values)  # three times as fast, and an episode may have 20,000 steps
    return kind(**dict(zip(format, values, strict=False)) | given)


def digest(value: str | bytes) -> int:
    """A 64-bit BLAKE2b hash, which fits an SQLite integer."""
    # hashlib loads OpenSSL, which a sync that finds nothing new can do without.
    from hashlib import blake2b

    data = value.encode("utf-8", "surrogatepass") if isinstance(value, str) else value
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
