"""The record in which one trajectory goes to teammates, and the checks that it passes on arrival.

Its parts are zstd-compressed JSON lines: a header, then a part for each episode with its steps. Steps are
arrays in the order of `formats.STEP`. Unknown keys and trailing fields are ignored, so `FORMAT` rises only
when an older memtui would misread a record.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple, get_args

import orjson
import zstandard

from memtui.errors import BadInput
from memtui.store import formats
from memtui.trajectories.types import Action, Agent, Judge, Result, Step, StepKind

FORMAT = 1
MOST_BYTES = 64 << 20  # before compression
MOST_STEPS = 200_000
_LINE_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 16
_WINDOW_BYTES = 8 << 20
# The search index numbers an episode by its line, and has room for no more.
_LARGEST_PLACE = (1 << 26) - 1
_LATEST_TIME = 2**33
_CHOICES = {
    "kind": get_args(StepKind),
    "action": get_args(Action),
    "result": get_args(Result),
    "judge": get_args(Judge),
}


class SharedHeader(NamedTuple):
    id: str = ""
    agent: Agent = "generic"
    session: str = ""
    subagent: bool = False
    parent: str = ""
    title: str = ""
    branch: str = ""
    time: float | None = None
    last_time: float | None = None


class SharedEpisode(NamedTuple):
    """The outcome is the one that counts for its author. Its title and fixes follow from its steps."""

    task: str = ""
    time: float | None = None
    result: Result = "unknown"
    reason: str = ""
    judge: Judge = "judge"
    tokens: int = 0
    files_read: tuple[str, ...] = ()
    files_edited: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()


_STEP = Step(0, 0, "notice", "")._asdict()
_EPISODE = SharedEpisode()._asdict() | {"steps": 0}


def encode(header: SharedHeader, episodes: Iterable[SharedEpisode]) -> list[bytes]:
    """The header's part, then each episode's. Raises BadInput if teammates would refuse it for its size."""
    parts, steps = [orjson.dumps({"format": FORMAT, **header._asdict()})], 0
    for episode in episodes:
        values = [formats.write(formats.STEP, step) for step in episode.steps]
        parts.append(b"\n".join(map(orjson.dumps, [episode._asdict() | {"steps": len(values)}, *values])))
        steps += len(values)
    if sum(map(len, parts)) > MOST_BYTES or steps > MOST_STEPS:
        raise BadInput(f"{header.id}: too large to share: over {MOST_BYTES >> 20} MB or {MOST_STEPS:,} steps")
    return [zstandard.compress(part) for part in parts]


def decode(parts: Iterable[bytes]) -> tuple[SharedHeader, Iterator[SharedEpisode]]:
    """Types, sizes and order are checked as the episodes are taken, and BadInput says what is wrong."""
    values = _values(parts)
    first = next(values, None)
    version = first.get("format") if type(first) is dict else None
    if type(version) is not int or version < 1:
        raise BadInput("it is not a shared session")
    if version > FORMAT:
        raise BadInput("it was shared by a newer memtui; upgrade to read it")
    return SharedHeader(**_checked(first, SharedHeader()._asdict())), _episodes(values)


def _episodes(values: Iterator[Any]) -> Iterator[SharedEpisode]:
    left, last = MOST_STEPS, (-1, -1)
    for value in values:
        fields = _checked(value, _EPISODE)
        if (left := left - fields["steps"]) < 0:
            raise BadInput(f"it has over {MOST_STEPS:,} steps")
        steps = tuple(map(_step, islice(values, fields["steps"])))
        if not steps or len(steps) != fields["steps"]:
            raise BadInput("an episode lacks steps")
        if (steps[0].line, steps[0].block) <= last:
            raise BadInput("its episodes are out of order")
        last = steps[0].line, steps[0].block
        yield SharedEpisode(**fields)._replace(steps=steps)


def _step(value: Any) -> Step:
    if type(value) is not list:
        raise BadInput("a step is not a list")
    return Step(**_checked(dict(zip(formats.STEP, value, strict=False)), _STEP))


def _values(parts: Iterable[bytes]) -> Iterator[Any]:
    decompressor, size = zstandard.ZstdDecompressor(max_window_size=_WINDOW_BYTES), 0
    try:
        for part in parts:
            reader, rest = decompressor.stream_reader(part), b""
            while block := reader.read(_BLOCK_BYTES):
                *lines, rest = (rest + block).split(b"\n")
                if (size := size + len(block)) > MOST_BYTES or len(rest) > _LINE_BYTES:
                    raise BadInput("it is too large once unpacked")
                yield from map(orjson.loads, lines)
            yield orjson.loads(rest)
    except (zstandard.ZstdError, orjson.JSONDecodeError):
        raise BadInput("it is damaged") from None


def _checked(given: Any, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Each field has the type of its default. A default of None stands for a time."""
    if type(given) is not dict:
        raise BadInput("an episode is not an object")
    fields = dict(defaults)
    for name, default in defaults.items():
        value = given.get(name, default)
        if value is default:
            continue
        if default is None:
            fits = type(value) in (int, float) and 0 <= value < _LATEST_TIME
        elif type(default) is tuple:
            fits = type(value) is list and all(type(item) is str for item in value)
            value = tuple(value) if fits else value
        elif type(default) is int:
            fits = type(value) is int and 0 <= value <= _LARGEST_PLACE
        else:
            fits = type(value) is type(default) and value in _CHOICES.get(name, (value,))
        if not fits:
            raise BadInput(f"its field `{name}` is not valid")
        fields[name] = value
    return fields
