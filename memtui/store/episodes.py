"""Episodes, their steps and marks, and which of them the search index still lacks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from memtui.store.database import Database
from memtui.store.trajectories import among

_ONE = "trajectory = ? AND line = ? AND block = ?"

# A trajectory's key, and the line and block of the episode's first step.
Place = tuple[int, int, int]


class Stored(NamedTuple):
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
    digest: int
    data: bytes


_INSERT = (
    f"INSERT INTO episodes (trajectory, {', '.join(Stored._fields[:-1])})"
    f" VALUES ({', '.join('?' * len(Stored._fields))})"
)


def replace(db: Database, key: int, episodes: Sequence[Stored], from_line: int = 0) -> int:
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
            row = db.run(_INSERT, (key, *episode[:-1]))
            db.run("INSERT INTO steps VALUES (?, ?)", (row, episode.data))
        return len(fresh)


def distrust(db: Database) -> None:
    """Have the next reading write every episode again, changed or not."""
    db.run("UPDATE episodes SET digest = 0")


def last(db: Database, key: int) -> Any:
    return db.row(
        "SELECT * FROM episodes WHERE trajectory = ? ORDER BY line DESC, block DESC LIMIT 1", (key,)
    )


def newest(db: Database, keys: Sequence[str] | None, limit: int | None) -> list[Any]:
    # With a limit, walking the time index beats sorting a large project.
    where, values = among("project" if limit is None else "+project", keys)
    return db.rows(
        f"SELECT * FROM judged_episodes WHERE {where} ORDER BY time DESC, key DESC LIMIT ?",
        (*values, -1 if limit is None else limit),
    )


def of_trajectory(db: Database, key: int, limit: int | None) -> list[Any]:
    return db.rows(
        "SELECT * FROM judged_episodes WHERE trajectory = ? ORDER BY line, block LIMIT ?",
        (key, -1 if limit is None else limit),
    )


def holding(db: Database, place: Place) -> Any:
    """The last episode that starts at or before a step."""
    return db.row(
        "SELECT * FROM judged_episodes WHERE trajectory = ? AND (line, block) <= (?, ?)"
        " ORDER BY line DESC, block DESC LIMIT 1",
        place,
    )


def packed_steps(db: Database, project: str, trajectory: str, line: int, block: int) -> bytes | None:
    row = db.row(
        "SELECT data FROM trajectories t JOIN episodes e ON e.trajectory = t.key"
        " JOIN steps ON episode = e.key WHERE t.id = ? AND t.project = ? AND line = ? AND block = ?",
        (trajectory, project, line, block),
    )
    return row["data"] if row else None


def mark(db: Database, place: Place, judge: str, result: str | None, reason: str) -> None:
    """Without a result, take the judge's mark away."""
    with db.transaction():
        db.run(f"DELETE FROM marks WHERE {_ONE} AND judge = ?", (*place, judge))
        if result is not None:
            db.run(
                f"INSERT INTO marks SELECT trajectory, line, block, ?, ?, ?, steps"
                f" FROM episodes WHERE {_ONE}",
                (judge, result, reason, *place),
            )


def unindexed(db: Database, limit: int) -> list[Any]:
    """Places that the index has to catch up on, with their trajectory's id. The newest come first."""
    return db.rows(
        "SELECT trajectory, line, block, t.id FROM unindexed JOIN trajectories t ON t.key = trajectory"
        " ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT ?",
        (limit,),
    )


def unindexed_of(db: Database, key: int) -> list[Any]:
    return db.rows(
        "SELECT trajectory, line, block, t.id FROM unindexed JOIN trajectories t ON t.key = trajectory"
        " WHERE trajectory = ?",
        (key,),
    )


def with_steps(db: Database, place: Place) -> Any:
    return db.row(f"SELECT e.*, data FROM judged_episodes e JOIN steps ON episode = key WHERE {_ONE}", place)


def set_indexed(db: Database, places: Sequence[Place]) -> None:
    db.run_many(f"DELETE FROM unindexed WHERE {_ONE}", places)


def unindex_all(db: Database) -> None:
    db.run("INSERT OR IGNORE INTO unindexed SELECT trajectory, line, block FROM episodes")
