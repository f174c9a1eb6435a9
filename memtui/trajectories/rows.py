"""Turn what the store holds into trajectories, episodes and steps."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from typing import overload

from memtui.errors import MemtuiError
from memtui.store import formats
from memtui.store.episodes import EpisodeRow
from memtui.store.trajectories import TrajectoryRow
from memtui.text.sanitize import one_line
from memtui.trajectories.types import Episode, Outcome, Step, StepKind, Trajectory

_FILES = formats.STEP.index("files")
_DAMAGED = "an episode's stored steps are damaged; run `memtui sync --rebuild`"


def trajectory_from(row: TrajectoryRow) -> Trajectory:
    return Trajectory._make(getattr(row, field) for field in Trajectory._fields)


def episode_from(row: EpisodeRow) -> Episode:
    return Episode(
        id=f"{row.trajectory_id}:{row.line}.{row.block}",
        trajectory=row.trajectory_id,
        project=row.project,
        agent=row.agent,
        session=row.session,
        task=row.task,
        time=row.time,
        outcome=Outcome(row.result, row.reason, row.judge),
        steps=row.steps,
        errors=row.errors,
        tokens=row.tokens,
        files_read=tuple(row.files_read.split("\n")) if row.files_read else (),
        files_edited=tuple(row.files_edited.split("\n")) if row.files_edited else (),
        delegated=bool(row.subagent),
        automated=bool(row.automated),
        title=row.title or one_line(row.task, 120),
        seconds=row.seconds,
        author=row.author,
        machine=row.machine,
    )


def steps_from(data: bytes) -> list[Step]:
    return _parsed(_lines(data))


def commands_from(data: bytes) -> list[tuple[int, Step]]:
    likely = {number: line for number, line in enumerate(_lines(data), 1) if b',"run",' in line}
    steps = zip(likely, _parsed(list(likely.values())), strict=True)
    return [(number, step) for number, step in steps if step.action == "run"]


class LazySteps(Sequence[Step]):
    """An episode's steps, each parsed only when it is asked for."""

    def __init__(self, data: bytes) -> None:
        self._lines = _lines(data)

    def __len__(self) -> int:
        return len(self._lines)

    def __iter__(self) -> Iterator[Step]:
        return iter(self[:])

    def of_kinds(self, kinds: Collection[StepKind]) -> list[tuple[int, Step]]:
        """Each after its number."""
        lines = self.stored(kinds)
        return list(zip(lines, _parsed(list(lines.values())), strict=True))

    def stored(self, kinds: Collection[StepKind]) -> dict[int, bytes]:
        """The JSON of those steps, by number."""
        wanted = {kind.encode() for kind in kinds}
        return {n: line for n, line in enumerate(self._lines, 1) if _kind(line) in wanted}

    @overload
    def __getitem__(self, at: int) -> Step: ...
    @overload
    def __getitem__(self, at: slice) -> list[Step]: ...
    def __getitem__(self, at: int | slice) -> Step | list[Step]:
        return _parsed(self._lines[at]) if isinstance(at, slice) else _parsed([self._lines[at]])[0]


def _lines(data: bytes) -> list[bytes]:
    import zstandard

    try:
        return zstandard.decompress(data).split(b"\n")
    except zstandard.ZstdError:
        raise MemtuiError(_DAMAGED) from None


def _kind(line: bytes) -> bytes:
    """It is the first string in a line."""
    return line[:80].partition(b'"')[2].partition(b'"')[0]


def _parsed(lines: list[bytes]) -> list[Step]:
    try:
        rows = json.loads(b"[" + b",".join(lines) + b"]")
    except ValueError:
        raise MemtuiError(_DAMAGED) from None
    for fields in rows:
        fields[_FILES] = tuple(fields[_FILES])
    return [formats.read(formats.STEP, Step, fields) for fields in rows]
