"""The second stage of a sync: read archived logs into episodes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from memtui.errors import Problem
from memtui.store import episodes, trajectories
from memtui.store.database import Database
from memtui.store.episodes import Stored
from memtui.store.trajectories import END_READ, READ, UNREAD, Tally
from memtui.trajectories.episodes import Draft
from memtui.trajectories.packing import pack, safe_name
from memtui.trajectories.packs import Damaged
from memtui.trajectories.passes import Pass, StepMark, step_mark
from memtui.upkeep.report import Ledger


class _Derived(NamedTuple):
    key: int
    episodes: list[Stored]
    tally: Tally
    state: int = READ
    from_line: int = 0
    replayed: tuple[str, str] | None = None  # the marks that a fork left out, and whose they are


class Deriver:
    """Reads with no transaction open, and writes at `commit`."""

    def __init__(self, db: Database, ledger: Ledger, tick: Callable[[int], None] | None = None) -> None:
        self._db, self._ledger, self._tick = db, ledger, tick
        self._derived: dict[int, _Derived] = {}
        self._damaged: set[int] = set()

    def derive(self, key: int) -> None:
        """Read a trajectory whole, and with it the forks whose own part depends on it."""
        row = trajectories.get(self._db, key)
        if key in self._derived or key in self._damaged or not row["unread"]:
            return
        family = trajectories.of_family(self._db, row["family"]) if row["family"] else [row]
        try:
            self._derive_family(self._ranked(family) if len(family) > 1 else family)
        except Damaged as error:
            self._damaged.update(member["key"] for member in family)
            self._ledger.problems.append(Problem(row["source"], f"cannot be read again: {error}"))

    def derive_end(self, key: int, at_most: int) -> bool:
        """Read no more than about `at_most` bytes, from the last episode on. Whether that reached the end."""
        row = trajectories.get(self._db, key)
        if row["unread"] != UNREAD:
            return True
        last = episodes.last(self._db, key)
        if last is None:
            family = trajectories.of_family(self._db, row["family"])
            related = sum(
                other["size"] for other in {*family, *trajectories.claiming(self._db, row["claimed"])}
            )
            if related * (1 if related == row["size"] else 2) <= at_most:
                self.derive(key)
                return True
            if related > row["size"]:
                return False
        start = (last["line"], last["block"]) if last else (0, 0)
        reading = Pass(self._db, row, start=start, skip=set(row["replayed"].split()))
        stored, last_time = _packed(reading.drafts(at_most), reading)
        if stored:
            tally = _tally(row["title"] or reading.title, row["time"] or reading.time, last_time, stored)
            if last:
                tally = tally._replace(
                    prompts=tally.prompts + row["prompts"] - last["prompts"],
                    tool_calls=tally.tool_calls + row["tool_calls"] - last["tool_calls"],
                    tool_errors=tally.tool_errors + row["tool_errors"] - last["errors"],
                )
            self._derived[key] = _Derived(
                key, stored, tally, END_READ if reading.finished else UNREAD, start[0]
            )
        return reading.finished

    def commit(self) -> None:
        if not self._derived:
            return
        with self._db.transaction():
            revision = episodes.next_revision(self._db)
            for key, stored, tally, state, from_line, replayed in self._derived.values():
                self._ledger.counts["episodes"] += episodes.replace(
                    self._db, key, stored, revision, from_line
                )
                trajectories.set_tally(self._db, key, tally, state)
                if replayed:
                    trajectories.set_replayed(self._db, key, *replayed)
        self._derived = {}

    def _derive_family(self, family: Sequence[Any]) -> None:
        earlier: list[tuple[Any, set[str]]] = []
        stale = False
        for row in family:
            stale = stale or bool(row["unread"])
            ancestors = [(other, marks) for other, marks in earlier if other["claimed"] != row["claimed"]]
            # What was left out once stays out, even after the log that held it is forgotten.
            skip = set(row["replayed"].split()).union(*(marks for _, marks in ancestors))
            reading = Pass(self._db, row, skip=skip, known=self._steps_of_older_copies(row), tick=self._tick)
            stored, last_time = _packed(reading.drafts(), reading)
            earlier.append((row, reading.marks))
            if not stale:
                continue
            replayed = None
            if shared := reading.marks & skip:
                nearest = max(ancestors, key=lambda pair: len(pair[1] & shared), default=None)
                replayed = " ".join(sorted(shared)), row["parent"] or (nearest[0]["id"] if nearest else "")
            tally = _tally(reading.title, reading.time, last_time, stored)
            self._derived[row["key"]] = _Derived(row["key"], stored, tally, replayed=replayed)
            # A generic record's faults were reported when it was copied, with their true line.
            if row["unread"] and row["agent"] != "generic":
                self._ledger.add_problems(list(reading.problems.values()))

    def _ranked(self, family: Sequence[Any]) -> list[Any]:
        """Originals before their forks. A rank is given once, so that episodes do not change hands later.

        Where no log names its parent, the original is the one that stopped, or went on first.
        """
        ranked = [row for row in family if row["rank"] is not None]
        if len(ranked) == len(family):
            return ranked
        times = {}
        for row in family:
            reading = Pass(self._db, row)
            steps = [step.time or 0.0 for step in reading.steps()]
            times[row["key"]] = [reading.time or 0.0, *steps]
        for row in sorted(family[len(ranked) :], key=lambda row: times[row["key"]]):
            after = max(
                (at + 1 for at, other in enumerate(ranked) if other["id"] == row["parent"]), default=0
            )
            later = (
                at
                for at, other in enumerate(ranked)
                if at >= after and (other["parent"] == row["id"] or times[other["key"]] > times[row["key"]])
            )
            ranked.insert(next(later, len(ranked)), row)
        trajectories.set_ranks(self._db, [row["key"] for row in ranked])
        return ranked

    def _steps_of_older_copies(self, row: Any) -> set[StepMark]:
        """A rewritten log counts only what it adds. Codex's other forms of a rollout are read whole."""
        if row["id"] == row["claimed"] or row["agent"] == "generic":
            return set()
        marks: set[StepMark] = set()
        for older in trajectories.claiming(self._db, row["claimed"]):
            if older["key"] < row["key"] and (row["agent"] != "codex" or older["source"] == row["source"]):
                try:
                    marks.update(map(step_mark, Pass(self._db, older).steps()))
                except Damaged:
                    continue
        return marks


def _packed(drafts: Iterable[Draft], reading: Pass) -> tuple[list[Stored], float | None]:
    """The episodes, and the time of their last step."""
    stored, times = [], []
    for draft in drafts:
        stored.append(pack(draft, reading.time))
        times.append(max(step.time or 0.0 for step in draft.steps))
    return stored, max(times, default=0.0) or reading.time


def _tally(title: str, time: float | None, last_time: float | None, stored: Sequence[Stored]) -> Tally:
    return Tally(
        safe_name(title),
        time,
        last_time,
        sum(episode.prompts for episode in stored),
        sum(episode.tool_calls for episode in stored),
        sum(episode.errors for episode in stored),
    )
