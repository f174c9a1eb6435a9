"""The second stage of a sync: parse archived logs into episodes.

A log is parsed one segment at a time, so that memory does not grow with its size. A fork or a rewritten
copy contributes only the steps that its original lacks.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from memtui.errors import Problem
from memtui.store import chunks, episodes, judgements, trajectories
from memtui.store.database import Database
from memtui.store.episodes import StoredEpisode
from memtui.store.trajectories import END_READ, READ, UNREAD, Totals, TrajectoryRow
from memtui.sync.report import ReportBuilder
from memtui.trajectories import circumstances, packs, readers
from memtui.trajectories.episodes import RawEpisode, split
from memtui.trajectories.judge import with_delegated
from memtui.trajectories.lines import archived_lines
from memtui.trajectories.packing import pack, safe_name
from memtui.trajectories.packs import Damaged
from memtui.trajectories.titles import session_title
from memtui.trajectories.types import Step

SEGMENT_BYTES = 24 << 20
# A reader that starts in the middle is given the log's header, and the lines that open the turn.
_HEADER_LINES = 8
_LEAD_LINES = 12
_ATTACHMENT_BYTES = 8 << 20
_TICK_BYTES = 1 << 20
_DELEGATION_DEPTH = 3

StepKey = tuple[str, float, int]


def step_key(step: Step) -> StepKey:
    """The same for a step and its copy in a rewritten log."""
    return step.kind, step.time or step.line, hash(step.text)


class ArchivedLog:
    """Parses one trajectory, from the step at `start` on. Its fields fill in as `raw_episodes` runs.

    Records whose id is in `skip` and steps whose key is in `known` belong to another trajectory.
    """

    def __init__(
        self,
        db: Database,
        row: TrajectoryRow,
        *,
        start: tuple[int, int] = (0, 0),
        skip: Container[str] = (),
        known: Container[StepKey] = (),
        tick: Callable[[int], None] | None = None,
    ) -> None:
        self._db, self._row = db, row
        self._start, self._skip, self._known, self._tick = start, skip, known, tick
        self.name = self.branch = ""  # the name is the one that the log gives its session, if any
        self.time: float | None = None
        self.record_ids: set[str] = set()
        self.problems: dict[int | None, Problem] = {}  # by line, because segments overlap
        self.finished = False

    def steps(self) -> Iterator[Step]:
        return (step for episode in self.raw_episodes() for step in episode.steps)

    def raw_episodes(self, at_most: int | None = None) -> Iterator[RawEpisode]:
        """Each segment starts at the previous one's last episode. With `at_most`, read one of that size."""
        size = at_most or SEGMENT_BYTES
        while True:
            raw_episodes = self._segment(size)
            yield from raw_episodes if self.finished else raw_episodes[:-1]
            if self.finished or at_most:
                return
            if len(raw_episodes) > 1:
                first = raw_episodes[-1].steps[0]
                self._start, size = (first.line, first.block), SEGMENT_BYTES
            else:
                size *= 4
            del raw_episodes

    def _segment(self, size: int) -> list[RawEpisode]:
        first = self._start[0] - _LEAD_LINES
        gap = max(first - 1 - _HEADER_LINES, 0)
        found = circumstances.of(self._db, self._row.key)
        log = readers.read(
            self._row.agent,
            self._lines(first if gap else 1, size),
            name=self._row.source,
            skip=self._skip,
            attachment=self._attachment,
            found=found,
        )
        steps = log.steps
        if gap:
            steps = [
                step._replace(line=step.line + gap, result_line=step.result_line and step.result_line + gap)
                for step in steps
                if step.line > _HEADER_LINES
            ]
        steps = found.dated(steps) if found else steps
        if self._start[0] or self._known:
            steps = [s for s in steps if (s.line, s.block) >= self._start and step_key(s) not in self._known]
        for problem in log.problems:
            line = problem.line + gap if problem.line and problem.line > _HEADER_LINES else problem.line
            self.problems[line] = problem._replace(line=line)
        self.name = log.title if log.named else self.name
        self.branch, self.time = log.branch or self.branch, self.time or log.time
        self.record_ids.update(log.record_ids)
        return split(log._replace(steps=steps), partial(self._delegated, size))

    def _delegated(self, at_most: int, id: str, depth: int = _DELEGATION_DEPTH) -> list[Step]:
        """A subagent's steps, and its own subagents', which count towards this log's outcomes."""
        row = trajectories.find(self._db, id)
        if row is None or not depth or row.size > at_most:
            return []
        try:
            lines = archived_lines(self._db, row)
            skip, found = set(row.replayed.split()), circumstances.of(self._db, row.key)
            steps = readers.read(row.agent, lines, name=row.source, skip=skip, found=found).steps
        except Damaged:
            return []
        return with_delegated(steps, partial(self._delegated, at_most, depth=depth - 1))

    def _lines(self, first: int, size: int) -> Iterator[bytes]:
        if first > 1:
            yield from islice(archived_lines(self._db, self._row), _HEADER_LINES)
        done = ticked = 0
        for line in archived_lines(self._db, self._row, first):
            if done > size:
                return
            yield line
            done += len(line)
            if self._tick and done - ticked > _TICK_BYTES:
                self._tick(done - ticked)
                ticked = done
        self.finished = True

    def _attachment(self, name: str) -> bytes | None:
        """An offloaded result. A subagent's lie with its session's."""
        parent = trajectories.find(self._db, self._row.parent) if self._row.subagent else None
        for row in filter(None, (self._row, parent)):
            if held := chunks.of_file(self._db, row.key, f"tool-results/{name}"):
                # Only a start and an end are kept of any output.
                wanted = [chunk for chunk in held[:-1] if chunk.piece.start < _ATTACHMENT_BYTES]
                return b"".join(packs.read_chunks(self._db, [*wanted, held[-1]]))
        return None


class ParsedTrajectory(NamedTuple):
    """One trajectory, read and ready to be stored."""

    key: int
    chunks: int  # how many the archive held when the reading began
    episodes: list[StoredEpisode]
    totals: Totals
    state: int = READ
    from_line: int = 0
    rank: int | None = None
    replayed: tuple[str, str] | None = None  # the record ids that a fork left out, and whose they are
    problems: Sequence[Problem] = ()


class ParsedBatch(NamedTuple):
    parsed: list[ParsedTrajectory]
    problems: list[Problem]


def store(db: Database, batch: ParsedBatch, report: ReportBuilder) -> None:
    report.problems += batch.problems
    if not batch.parsed:
        return
    with db.transaction():
        for each in batch.parsed:
            report.add_problems(each.problems)
            grew = (each.totals.last_time or 0) > (trajectories.get(db, each.key).last_time or 0)
            judgements.carry_over(db, each.key, each.episodes, each.from_line, grew)
            report.counts["episodes"] += episodes.replace(db, each.key, each.episodes, each.from_line)
            # More of the log may have been copied while it was being read.
            state = each.state if chunks.count(db, each.key) == each.chunks else UNREAD
            trajectories.set_totals(db, each.key, each.totals, state)
            if each.rank is not None:
                trajectories.set_rank(db, each.key, each.rank)
            if each.replayed:
                trajectories.set_replayed(db, each.key, *each.replayed)


def parse_all(db: Database, keys: Iterable[int], tick: Callable[[int], None] | None = None) -> ParsedBatch:
    parser = BatchParser(db, tick)
    for key in keys:
        parser.parse(key)
    parser.parse_parents()
    return parser.result()


class BatchParser:
    """Parses trajectories into a `ParsedBatch`. It writes nothing, and so holds up no other process."""

    def __init__(self, db: Database, tick: Callable[[int], None] | None = None) -> None:
        self._db, self._tick = db, tick
        self._parsed: dict[int, ParsedTrajectory] = {}
        self._damaged: dict[int, Problem] = {}

    def result(self) -> ParsedBatch:
        return ParsedBatch(list(self._parsed.values()), list(self._damaged.values()))

    def parse(self, key: int, again: bool = False) -> None:
        """Parse a whole trajectory, and its forks, since what they leave out depends on it."""
        row = trajectories.get(self._db, key)
        if key in self._parsed or not (row.unread or again):
            return
        family = trajectories.of_family(self._db, row.family) if row.family else [row]
        try:
            self._parse_family(family, again)
        except Damaged as error:
            self._damaged[key] = Problem(row.source, f"cannot be read again: {error}")

    def parse_parents(self) -> None:
        """Parse again those whose subagents were parsed, since their outcomes count that work."""
        for each in [each for each in self._parsed.values() if not all(e.automated for e in each.episodes)]:
            row = trajectories.get(self._db, each.key)
            for _ in range(_DELEGATION_DEPTH):
                if not row.subagent or not (parent := trajectories.find(self._db, row.parent)):
                    break
                self.parse(parent.key, again=True)
                row = parent

    def parse_end(self, key: int, at_most: int) -> bool:
        """Read no more than about `at_most` bytes, from the last episode on. Whether that reached the end."""
        row = trajectories.get(self._db, key)
        if row.unread != UNREAD:
            return True
        last = episodes.last(self._db, key)
        if last is None:
            family = trajectories.of_family(self._db, row.family)
            related = sum(other.size for other in {*family, *trajectories.claiming(self._db, row.claimed)})
            if related * (1 if related == row.size else 2) <= at_most:
                self.parse(key)
                return True
            if related > row.size:
                return False
        start = (last.line, last.block) if last else (0, 0)
        log = ArchivedLog(self._db, row, start=start, skip=set(row.replayed.split()))
        stored, last_time = _packed(log.raw_episodes(at_most), log)
        if stored:
            totals = _totals(log, last_time, stored)
            totals = totals._replace(
                title=row.title or totals.title,
                time=row.time or totals.time,
                branch=totals.branch or row.branch,
            )
            if last:
                totals = totals._replace(
                    prompts=totals.prompts + row.prompts - last.prompts,
                    tool_calls=totals.tool_calls + row.tool_calls - last.tool_calls,
                    tool_errors=totals.tool_errors + row.tool_errors - last.errors,
                )
            state = END_READ if log.finished else UNREAD
            self._parsed[key] = ParsedTrajectory(
                key, chunks.count(self._db, key), stored, totals, state, start[0]
            )
        return log.finished

    def _parse_family(self, family: Sequence[TrajectoryRow], stale: bool) -> None:
        earlier: list[tuple[TrajectoryRow, set[str]]] = []
        for rank, row in enumerate(self._ranked(family)):
            stale = stale or bool(row.unread) or rank != row.rank
            held = chunks.count(self._db, row.key)
            ancestors = [(other, record_ids) for other, record_ids in earlier if other.claimed != row.claimed]
            # What was left out once stays out, even after the log that held it is forgotten.
            skip = set(row.replayed.split()).union(*(record_ids for _, record_ids in ancestors))
            log = ArchivedLog(
                self._db, row, skip=skip, known=self._steps_of_older_copies(row), tick=self._tick
            )
            stored, last_time = _packed(log.raw_episodes(), log)
            earlier.append((row, log.record_ids))
            if not stale:
                continue
            replayed = None
            if shared := log.record_ids & skip:
                nearest = max(ancestors, key=lambda pair: len(pair[1] & shared), default=None)
                replayed = " ".join(sorted(shared)), row.parent or (nearest[0].id if nearest else "")
            # A generic record's faults were reported when it was copied, with their true line.
            problems = list(log.problems.values()) if row.unread and row.agent != "generic" else []
            totals = _totals(log, last_time, stored)
            self._parsed[row.key] = ParsedTrajectory(
                row.key, held, stored, totals, READ, 0, rank, replayed, problems
            )

    def _ranked(self, family: Sequence[TrajectoryRow]) -> list[TrajectoryRow]:
        """Originals before their forks. Logs that are already ranked keep their order, so episode ids hold.

        Where no log names its parent, step times are compared in order: the log that ends first, or whose
        first differing step is earlier, is the original.
        """
        ranked = [row for row in family if row.rank is not None]
        if len(family) in (1, len(ranked)):
            return list(family)
        times = {}
        for row in family:
            log = ArchivedLog(self._db, row)
            steps = [step.time or 0.0 for step in log.steps()]
            times[row.key] = [log.time or 0.0, *steps]
        for row in sorted(family[len(ranked) :], key=lambda row: times[row.key]):
            after = max((at + 1 for at, other in enumerate(ranked) if other.id == row.parent), default=0)
            later = (
                at
                for at, other in enumerate(ranked)
                if at >= after and (other.parent == row.id or times[other.key] > times[row.key])
            )
            ranked.insert(next(later, len(ranked)), row)
        return ranked

    def _steps_of_older_copies(self, row: TrajectoryRow) -> set[StepKey]:
        """A rewritten log counts only what it adds. Codex's other forms of a rollout are read whole."""
        if row.id == row.claimed or row.agent == "generic":
            return set()
        keys: set[StepKey] = set()
        for older in trajectories.claiming(self._db, row.claimed):
            if older.key < row.key and (row.agent != "codex" or older.source == row.source):
                try:
                    keys.update(map(step_key, ArchivedLog(self._db, older).steps()))
                except Damaged:
                    continue
        return keys


def _packed(raw_episodes: Iterable[RawEpisode], log: ArchivedLog) -> tuple[list[StoredEpisode], float | None]:
    """The episodes, and the time of their last step."""
    stored, times = [], []
    for episode in raw_episodes:
        stored.append(pack(episode, log.time))
        times.append(max(step.time or 0.0 for step in episode.steps))
    return stored, max(times, default=0.0) or log.time


def _totals(log: ArchivedLog, last_time: float | None, stored: Sequence[StoredEpisode]) -> Totals:
    asked = [episode for episode in stored if not episode.automated] or stored
    return Totals(
        safe_name(log.name) or session_title(asked),
        log.time,
        last_time,
        sum(episode.prompts for episode in stored),
        sum(episode.tool_calls for episode in stored),
        sum(episode.errors for episode in stored),
        safe_name(log.branch),
    )
