"""Episodes, their steps and marked outcomes, and which of them the search index still lacks."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memtui.store import fixes
from memtui.store.database import Database, among
from memtui.store.trajectories import Agent

Result = Literal["success", "failure", "unknown"]
Judge = Literal["judge", "claude", "reward", "human"]

_ONE = "trajectory = ? AND line = ? AND block = ?"
_UNINDEXED = "unindexed JOIN trajectories ON key = trajectory"

# A trajectory's key, and the line and block of the episode's first step.
EpisodePlace = tuple[int, int, int]


class StoredEpisode(NamedTuple):
    """An episode as it is written. `digest` covers all the rest, and `data` is the packed steps."""

    line: int
    block: int
    time: float | None
    steps: int
    prompts: int
    tool_calls: int
    errors: int
    tokens: int
    result: str
    judge: str
    reason: str
    task: str
    files_read: str
    files_edited: str
    data: bytes
    digest: int = 0
    failures: Sequence[fixes.Fix] = ()
    automated: bool = False
    title: str = ""
    seconds: int = 0
    notes_read: str = ""


class EpisodeRow(NamedTuple):
    """A row of the view `judged_episodes`, whose outcome takes marks into account."""

    trajectory: int
    line: int
    block: int
    trajectory_id: str
    project: str
    agent: Agent
    session: str
    subagent: bool
    task: str
    time: float | None
    result: Result
    reason: str
    judge: Judge
    steps: int
    errors: int
    tokens: int
    files_read: str
    files_edited: str
    automated: bool = False
    title: str = ""
    seconds: int = 0
    author: str = ""
    machine: str = ""

    @property
    def place(self) -> EpisodePlace:
        return self.trajectory, self.line, self.block


class EpisodeCounts(NamedTuple):
    line: int
    block: int
    prompts: int
    tool_calls: int
    errors: int


class Unindexed(NamedTuple):
    """An episode that was added, changed or removed since the index's last commit."""

    trajectory: int
    line: int
    block: int
    id: str  # the trajectory's


def replace(db: Database, key: int, episodes: Sequence[StoredEpisode], from_line: int = 0) -> int:
    """Make these a trajectory's episodes from `from_line` on. Returns how many are new or changed."""
    with db.transaction():
        rows = db.rows(
            "SELECT line, block, digest FROM episodes WHERE trajectory = ? AND line >= ?", (key, from_line)
        )
        before = {tuple(row) for row in rows}
        changed = before ^ {(episode.line, episode.block, episode.digest) for episode in episodes}
        places = [(key, line, block) for line, block, _ in changed]
        if before:
            db.run_many(f"DELETE FROM episodes WHERE {_ONE}", places)
        db.run_many("INSERT OR IGNORE INTO unindexed VALUES (?, ?, ?)", places)
        fresh = [episode for episode in episodes if (episode.line, episode.block, episode.digest) in changed]
        for episode in fresh:
            columns = episode._asdict()
            data, failures = columns.pop("data"), columns.pop("failures")
            added = db.insert("episodes", trajectory=key, **columns)
            db.insert("steps", episode=added, data=data)
            fixes.add(db, added, failures, episode.time)
        return len(fresh)


def clear_digests(db: Database) -> None:
    """Have the next reading write every episode again, changed or not."""
    db.run("UPDATE episodes SET digest = 0")


def last(db: Database, key: int) -> EpisodeCounts | None:
    return db.first(EpisodeCounts, "episodes WHERE trajectory = ? ORDER BY line DESC, block DESC", (key,))


def newest(
    db: Database, keys: Sequence[str] | None, limit: int | None, before: float | None, own: bool
) -> list[EpisodeRow]:
    # With a limit, walking the time index beats sorting a large project, unless most of it may be teammates'.
    where, values = among("project" if limit is None or own else "+project", keys)
    times = [] if before is None else [before]
    where += " AND time < ?" * len(times) + " AND author = ''" * own
    return db.select(
        EpisodeRow,
        f"judged_episodes WHERE {where} ORDER BY time DESC, key DESC LIMIT ?",
        (*values, *times, -1 if limit is None else limit),
    )


def of_trajectory(db: Database, key: int, limit: int | None) -> list[EpisodeRow]:
    return db.select(
        EpisodeRow,
        "judged_episodes WHERE trajectory = ? ORDER BY line, block LIMIT ?",
        (key, -1 if limit is None else limit),
    )


def of_trajectories(db: Database, keys: Sequence[int]) -> list[EpisodeRow]:
    where = "trajectory IN (SELECT value FROM json_each(?))"
    return db.select(EpisodeRow, f"judged_episodes WHERE {where}", (json.dumps(keys),))


def results_since(db: Database, keys: Sequence[str] | None, since: float) -> list[tuple[float, Result]]:
    """When each task that the user set began, and how it ended."""
    where, values = among("+project", keys)
    own = f"{where} AND time >= ? AND NOT subagent AND NOT automated AND author = ''"
    rows = db.rows(f"SELECT time, result FROM judged_episodes WHERE {own}", (*values, since))
    return [(row["time"], row["result"]) for row in rows]


def holding(db: Database, place: EpisodePlace) -> EpisodeRow | None:
    """The last episode that starts at or before a step."""
    where = "trajectory = ? AND (line, block) <= (?, ?) ORDER BY line DESC, block DESC"
    return db.first(EpisodeRow, f"judged_episodes WHERE {where}", place)


def packed_steps(db: Database, project: str, trajectory: str, line: int, block: int) -> bytes | None:
    row = db.row(
        "SELECT data FROM trajectories t JOIN episodes e ON e.trajectory = t.key"
        " JOIN steps ON episode = e.key WHERE t.id = ? AND t.project = ? AND line = ? AND block = ?",
        (trajectory, project, line, block),
    )
    return row["data"] if row else None


def mark(db: Database, place: EpisodePlace, judge: str, result: str | None, reason: str) -> None:
    """Without a result, remove that judge's mark."""
    with db.transaction():
        db.run(f"DELETE FROM marks WHERE {_ONE} AND judge = ?", (*place, judge))
        if result is not None:
            db.run(
                f"INSERT INTO marks SELECT trajectory, line, block, ?, ?, ?, steps"
                f" FROM episodes WHERE {_ONE}",
                (judge, result, reason, *place),
            )


def unindexed(db: Database, limit: int) -> list[Unindexed]:
    """Newest first."""
    order = "trajectory DESC, line DESC, block DESC"
    return db.select(Unindexed, f"{_UNINDEXED} ORDER BY {order} LIMIT ?", (limit,))


def unindexed_of(db: Database, key: int) -> list[Unindexed]:
    return db.select(Unindexed, f"{_UNINDEXED} WHERE trajectory = ?", (key,))


def with_steps(db: Database, place: EpisodePlace) -> tuple[EpisodeRow, bytes] | None:
    columns = ", ".join(EpisodeRow._fields)
    row = db.row(
        f"SELECT {columns}, data FROM judged_episodes JOIN steps ON episode = key WHERE {_ONE}", place
    )
    return (EpisodeRow._make(row[:-1]), row["data"]) if row else None


def set_indexed(db: Database, places: Sequence[EpisodePlace]) -> None:
    db.run_many(f"DELETE FROM unindexed WHERE {_ONE}", places)


def unindex_all(db: Database) -> None:
    db.run("INSERT OR IGNORE INTO unindexed SELECT trajectory, line, block FROM episodes")
