"""Read what sync has kept: trajectories, their episodes and steps, and the original bytes."""

from __future__ import annotations

import builtins
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, get_args

from memtui.errors import BadInput, MemtuiError, NotFound
from memtui.store import chunks, episodes, fixes, trajectories
from memtui.store.episodes import EpisodeRow
from memtui.store.fixes import Fix
from memtui.store.scope import Scope
from memtui.store.search import episode_rows
from memtui.store.trajectories import TrajectoryRow
from memtui.text.sanitize import counted, one_line, well_formed
from memtui.text.secrets import redact
from memtui.trajectories.rows import LazySteps, commands_from, episode_from, steps_from, trajectory_from
from memtui.trajectories.types import Episode, Judge, Result, Step, Trajectory

if TYPE_CHECKING:
    from memtui.trajectories.readers import LogHeader
    from memtui.trajectories.sessions import Session

_STEP_ID = re.compile(r"(.+):(\d{1,15})\.(\d{1,15})", re.ASCII | re.DOTALL)
_REASON_CAP = 400


class ArchivedFile(NamedTuple):
    """The log, whose name is empty, or a file that goes with it. Versions count from 1."""

    name: str
    version: int
    size: int


class Library:
    """Wherever an id is taken, a unique prefix will do."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._db = scope.db

    def list(self) -> builtins.list[Trajectory]:
        """Newest first."""
        return [trajectory_from(row) for row in trajectories.listed(self._db, self._scope.keys)]

    def count(self) -> int:
        return trajectories.count(self._db, self._scope.keys)

    def trajectory(self, id: str, project: str | None = None) -> Trajectory:
        """Also from the id of one of its episodes or steps."""
        return trajectory_from(self._locate(id, project)[0])

    def of_session(self, session: str) -> builtins.list[Trajectory]:
        """A session's own log first, then its subagents'."""
        rows = trajectories.of_session(self._db, well_formed(session))
        return [trajectory_from(row) for row in self._in_scope(rows, None)]

    def sessions(self, limit: int | None = None, *, own: bool = False) -> builtins.list[Session]:
        """The last one worked in comes first. A limit leaves out programs' sessions, and `own` teammates'."""
        if limit is not None:
            return self._grouped(trajectories.last_worked_in(self._db, self._scope.keys, limit, own))
        every = trajectories.listed(self._db, self._scope.keys)
        return self._grouped([row for row in every if not (own and row.author)])

    def count_sessions(self, after: float) -> int:
        """How many went on after a time, without programs' own and teammates'."""
        return trajectories.count_worked_in(self._db, self._scope.keys, after)

    def session(self, id: str, project: str | None = None) -> Session:
        """Also from the id of one of its subagents, episodes or steps."""
        from memtui.trajectories.sessions import topmost

        row = topmost(self._locate(id, project)[0], lambda parent: trajectories.find(self._db, parent))
        if found := self._grouped(trajectories.with_subagents(self._db, row.key)):
            return found[0]
        raise NotFound(f"{row.id} holds no steps")

    def _grouped(self, logs: Sequence[TrajectoryRow]) -> builtins.list[Session]:
        from memtui.trajectories.sessions import grouped  # the hook lists no sessions

        return grouped(logs, episodes.of_trajectories(self._db, [log.key for log in logs]))

    def results_since(self, since: float) -> builtins.list[tuple[float, Result]]:
        """When each task that the user set began, and how it ended."""
        return episodes.results_since(self._db, self._scope.keys, since)

    def header(self, id: str, project: str | None = None) -> LogHeader:
        """What the first lines of a log say about it, unredacted."""
        from memtui.trajectories import circumstances, readers  # the hook does not need every reader
        from memtui.trajectories.lines import archived_lines

        row = self._logged(id, project)
        header = readers.identify(row.agent, archived_lines(self._db, row), row.source)
        found = circumstances.of(self._db, row.key)
        return header._replace(cwd=found.cwd) if found and found.cwd else header

    def episodes(
        self,
        trajectory: str | Trajectory | None = None,
        *,
        limit: int | None = None,
        before: float | None = None,
        own: bool = False,
    ) -> builtins.list[Episode]:
        """Newest first, of those that began `before` a time; one trajectory's in the order of its log.

        `own` leaves out teammates'.
        """
        if trajectory is None:
            rows = episodes.newest(self._db, self._scope.keys, limit, before, own)
        else:
            id, project = (
                (trajectory, None) if isinstance(trajectory, str) else (trajectory.id, trajectory.project)
            )
            rows = episodes.of_trajectory(self._db, self._locate(id, project)[0].key, limit)
        return [episode_from(row) for row in rows]

    def episode(self, id: str, project: str | None = None) -> Episode:
        """Also from a step's id, or the id of a trajectory that has one episode."""
        return episode_from(self._episode_row(id, project))

    def numbered(self, numbers: Collection[int]) -> dict[int, Episode]:
        """The episodes that the search index names so, in that order. Some may be gone."""
        return {number: episode_from(row) for number, row in episode_rows(self._db, numbers).items()}

    def steps(self, episode: Episode) -> builtins.list[Step]:
        """Redacted and free of control characters, with the middle of long texts left out."""
        return steps_from(self._packed(episode))

    def kept_steps(self, episode: Episode) -> builtins.list[Step]:
        """The steps to learn from. Rewound ones are blank, so that the others keep their numbers."""
        steps = self.steps(episode)
        return [Step(s.line, s.block, "notice", "", s.time, rewound=True) if s.rewound else s for s in steps]

    def lazy_steps(self, episode: Episode) -> LazySteps:
        """The same steps, for looking at a few of many thousands."""
        return LazySteps(self._packed(episode))

    def commands(self, episode: Episode) -> builtins.list[tuple[int, Step]]:
        """The steps that ran a command, each after its number. The others are not parsed."""
        return commands_from(self._packed(episode))

    def fixes(self, episode: Episode) -> builtins.list[Fix]:
        """The errors that the episode fixed, in order."""
        line, _, block = episode.id.rpartition(":")[2].partition(".")
        return fixes.of_episode(self._db, episode.project, episode.trajectory, int(line), int(block))

    def _packed(self, episode: Episode) -> bytes:
        line, _, block = episode.id.rpartition(":")[2].partition(".")
        data = episodes.packed_steps(self._db, episode.project, episode.trajectory, int(line), int(block))
        if data is None:
            raise NotFound(f"episode {episode.id} is no longer kept")
        return data

    def raw(self, episode: Episode, step: Step) -> str:
        """The records that a step was read from, as indented JSON with secrets redacted."""
        # These load every reader, which the hook does not need.
        from memtui.trajectories.lines import archived_lines
        from memtui.trajectories.packing import readable

        row = self._logged(episode.trajectory, episode.project)
        numbers = sorted({step.line, step.result_line or step.line})
        return "\n".join(readable(next(archived_lines(self._db, row, number), b"")) for number in numbers)

    def lines(self, id: str, project: str | None = None) -> builtins.list[bytes]:
        """A log's lines in UTF-8, each in its latest form, secrets included."""
        from memtui.trajectories.lines import archived_lines

        return list(archived_lines(self._db, self._logged(id, project)))

    def files(self, id: str, project: str | None = None) -> builtins.list[ArchivedFile]:
        """Everything that `export` can give for a trajectory."""
        rows = chunks.files(self._db, self._locate(id, project)[0].key)
        return [ArchivedFile(row.name, row.version + 1, row.size) for row in rows]

    def export(
        self,
        id: str,
        project: str | None = None,
        *,
        file: str = "",
        version: int | None = None,
        on_hole: Callable[[str], None] | None = None,
    ) -> Iterator[bytes]:
        """The original bytes, secrets included: of the log, or of a `file` that goes with it.

        If some are lost it raises before giving any, unless `on_hole` is there to be told which.
        """
        from memtui.trajectories import packs  # the prompt hook never reads the archive

        row = self._logged(id, project)
        kept = self.files(row.id, row.project)
        if not any(each.name == file and version in (None, each.version) for each in kept):
            has = ", ".join(f"{each.name or 'the log'} (version {each.version})" for each in kept)
            raise NotFound(f"{row.id} has no such file or version; it has {has}")
        held = chunks.of_file(self._db, row.key, file, None if version is None else version - 1)
        holes = packs.holes(self._db, held)
        with suppress(MemtuiError):
            for pack in {hole.pack for hole in holes}:
                chunks.ask_for_check(self._db, pack)
        for hole in holes:
            cause = f"{row.id}: {packs.describe(self._db, hole)}"
            if on_hole is None:
                raise packs.Damaged(
                    f"{cause}. `memtui sync` repairs it while the original exists;"
                    " `memtui export --partial` writes the rest"
                )
            on_hole(cause)
        return packs.read_chunks(self._db, [chunk for chunk in held if chunk not in holes])

    def mark(
        self,
        episode_id: str,
        result: Result | None,
        reason: str = "",
        by: Judge = "human",
        project: str | None = None,
    ) -> Episode:
        """Give an episode an outcome, or with None take that mark back. Returns the episode as it now is."""
        if result not in (None, *get_args(Result)):
            raise BadInput(f"an outcome is success, failure or unknown, not {result!r}")
        if by not in ("human", "claude"):
            raise BadInput(f"an outcome is marked by human or claude, not by {by!r}")
        reason = one_line(redact(reason), _REASON_CAP) or ("marked by hand" if by == "human" else "")
        with self._db.transaction():
            row = self._episode_row(episode_id, project)
            episodes.mark(self._db, row.place, by, result, reason)
            return episode_from(episodes.holding(self._db, row.place) or row)

    def _logged(self, id: str, project: str | None) -> TrajectoryRow:
        row = self._locate(id, project)[0]
        if row.machine:
            raise NotFound(f"{row.id} came from the team, and its raw log stays where it ran")
        return row

    def _episode_row(self, id: str, project: str | None) -> EpisodeRow:
        row, step = self._locate(id, project)
        if step is not None:
            found = episodes.holding(self._db, (row.key, *step))
            if found is None or not self._has_step(found, step):
                raise NotFound(f"no episode holds {id}; `memtui show {row.id}` lists them")
            return found
        every = episodes.of_trajectory(self._db, row.key, None)
        if len(every) != 1:
            raise NotFound(
                f"{row.id} is a trajectory of {counted(len(every), 'episode')};"
                f" `memtui show {row.id}` gives their ids"
            )
        return every[0]

    def _has_step(self, episode: EpisodeRow, place: tuple[int, int]) -> bool:
        if place == (episode.line, episode.block):
            return True
        return any((step.line, step.block) == place for step in self.steps(episode_from(episode)))

    def _locate(self, id: str, project: str | None) -> tuple[TrajectoryRow, tuple[int, int] | None]:
        """A trajectory's row, and the line and block if the id names a step."""
        id = well_formed(id)
        candidates: builtins.list[tuple[str, tuple[int, int] | None]] = [(id, None)] if id else []
        if step := _STEP_ID.fullmatch(id):
            candidates.insert(0, (step[1], (int(step[2]), int(step[3]))))
        for look_up in (trajectories.named, trajectories.starting_with):
            for name, place in candidates:
                if rows := self._in_scope(look_up(self._db, name), project):
                    return self._only(name, rows), place
        raise NotFound(f"no trajectory has the id {one_line(id, 200)!r}; `memtui trajectories` lists them")

    def _in_scope(self, rows: Sequence[TrajectoryRow], project: str | None) -> builtins.list[TrajectoryRow]:
        if own := [row for row in rows if row.project == project]:
            return own
        keys = self._scope.keys if project is None else self._scope.checkouts_of(project)
        return [row for row in rows if keys is None or row.project in keys]

    def _only(self, name: str, rows: Sequence[TrajectoryRow]) -> TrajectoryRow:
        # A teammate chooses their own ids, and must not make the user's ambiguous.
        rows = [row for row in rows if not row.machine] or rows
        if len({row.id for row in rows}) == 1:
            # One generic id in several projects: the current project's is meant.
            rows = [row for row in rows if row.project == self._scope.project.key] or rows
        else:
            # A subagent's id may start with its session's.
            sessions = [row for row in rows if not row.subagent]
            if len(sessions) == 1 and all(row.parent == sessions[0].id for row in rows if row.subagent):
                rows = sessions
        if len(rows) == 1:
            return rows[0]
        some = ", ".join(f"{row.id} in {row.project}" for row in rows[:4])
        raise BadInput(f"{name!r} fits {len(rows):,} trajectories: {some}{', …' if len(rows) > 4 else ''}")
