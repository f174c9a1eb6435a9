"""The `trajectories` table, and the ids of forgotten trajectories, which sync must not import again."""

from collections.abc import Sequence
from typing import NamedTuple

from memtui.store import state
from memtui.store.database import Database, among
from memtui.store.formats import digest

# The name in an agent's description, such as "claude-code", or "generic".
Agent = str

# The column `unread`: episodes are current; the archive is ahead of them; only the log's end was read again.
READ, UNREAD, END_READ = 0, 1, 2
_ERASING = "forget.erasing"
# Sorts after every character, so that `prefix <= id < prefix + LAST` can use an index.
_LAST = "\U0010ffff"
_SESSIONS = (
    "trajectories t WHERE NOT subagent"
    " AND EXISTS (SELECT 1 FROM episodes WHERE trajectory = t.key AND NOT automated)"
)


class Label(NamedTuple):
    """Whose bytes a chunk holds. The archive stores it too, and so can be read without the database."""

    id: str
    project: str
    agent: Agent
    session: str
    source: str
    encoding: str
    claimed: str  # the id that the log gives itself; `id` adds `~2` when another log had it first
    subagent: bool = False
    parent: str = ""
    settled: bool = True  # False while `project` is a guess
    family: str = ""  # shared by a log and its forks


class Totals(NamedTuple):
    """A trajectory's title, times, counts and branch."""

    title: str
    time: float | None
    last_time: float | None
    prompts: int
    tool_calls: int
    tool_errors: int
    branch: str


class TrajectoryRow(NamedTuple):
    """The columns are described in schema/002_trajectories.sql."""

    key: int
    id: str
    project: str
    agent: Agent
    session: str
    subagent: bool
    parent: str
    source: str
    encoding: str
    claimed: str
    settled: bool
    family: str
    rank: int | None
    replayed: str
    size: int
    unread: int
    title: str
    time: float | None
    last_time: float | None
    prompts: int
    tool_calls: int
    tool_errors: int
    branch: str
    author: str
    machine: str

    @property
    def label(self) -> Label:
        return Label._make(getattr(self, field) for field in Label._fields)


class ProjectTotals(NamedTuple):
    project: str
    trajectories: int = 0
    episodes: int = 0
    raw: int = 0  # bytes
    archived: int = 0  # the same, compressed
    last_time: float | None = None


def key_of(db: Database, project: str, id: str) -> int | None:
    row = db.row("SELECT key FROM trajectories WHERE id = ? AND project = ?", (id, project))
    return int(row["key"]) if row else None


def get(db: Database, key: int) -> TrajectoryRow:
    return db.select(TrajectoryRow, "trajectories WHERE key = ?", (key,))[0]


def find(db: Database, id: str, project: str | None = None) -> TrajectoryRow | None:
    """A session's id is unique everywhere. A generic record's is only within `project`."""
    if project is None:
        return db.first(TrajectoryRow, "trajectories WHERE id = ? AND agent != 'generic'", (id,))
    return db.first(TrajectoryRow, "trajectories WHERE id = ? AND project = ?", (id, project))


def named(db: Database, id: str) -> list[TrajectoryRow]:
    return db.select(TrajectoryRow, "trajectories WHERE id = ?", (id,))


def starting_with(db: Database, prefix: str) -> list[TrajectoryRow]:
    """Those whose id starts with `prefix`, or else those whose session does."""
    bounds = (prefix, prefix + _LAST)
    return db.select(TrajectoryRow, "trajectories WHERE id >= ? AND id < ?", bounds) or db.select(
        TrajectoryRow, "trajectories WHERE session >= ? AND session < ?", bounds
    )


def claiming(db: Database, id: str) -> list[TrajectoryRow]:
    """The session logs that give `id` as their own, oldest first."""
    return db.select(
        TrajectoryRow,
        "trajectories WHERE id >= ?1 AND id < ?2 AND claimed = ?1 AND agent != 'generic' ORDER BY key",
        (id, id + _LAST),
    )


def listed(db: Database, keys: Sequence[str] | None) -> list[TrajectoryRow]:
    """Newest first."""
    where, values = among("project", keys)
    return db.select(TrajectoryRow, f"trajectories WHERE {where} ORDER BY time DESC, key DESC", values)


def last_worked_in(db: Database, keys: Sequence[str] | None, limit: int, own: bool) -> list[TrajectoryRow]:
    """The latest logs that have episodes and are no subagent's, and then their subagents'."""
    where, values = among("project", keys)
    where += " AND author = ''" * own
    latest = f"SELECT key FROM {_SESSIONS} AND {where} ORDER BY last_time DESC, key DESC LIMIT ?"
    return _with_subagents(db, latest, (*values, limit))


def count_worked_in(db: Database, keys: Sequence[str] | None, after: float) -> int:
    where, values = among("project", keys)
    own = f"{_SESSIONS} AND {where} AND author = '' AND last_time > ?"
    return int(db.row(f"SELECT count(*) FROM {own}", (*values, after))[0])


def with_subagents(db: Database, key: int) -> list[TrajectoryRow]:
    return _with_subagents(db, "SELECT ? AS key", (key,))


def _with_subagents(db: Database, keys: str, values: Sequence[object]) -> list[TrajectoryRow]:
    tree = (
        f"WITH RECURSIVE tree(key) AS (SELECT key FROM ({keys}) UNION SELECT child.key FROM tree"
        " JOIN trajectories above ON above.key = tree.key JOIN trajectories child"
        " ON child.parent = above.id AND child.parent != '' AND child.subagent) SELECT key FROM tree"
    )
    return db.select(TrajectoryRow, f"trajectories WHERE key IN ({tree})", values)


def count(db: Database, keys: Sequence[str] | None) -> int:
    where, values = among("project", keys)
    return int(db.row(f"SELECT count(*) FROM trajectories WHERE {where}", values)[0])


def of_session(db: Database, session: str) -> list[TrajectoryRow]:
    return db.select(TrajectoryRow, "trajectories WHERE session = ? ORDER BY subagent, key", (session,))


def of_family(db: Database, family: str) -> list[TrajectoryRow]:
    """By rank; those without one come last."""
    return db.select(
        TrajectoryRow,
        "trajectories WHERE family = ? AND family != '' ORDER BY rank IS NULL, rank, key",
        (family,),
    )


def ids_in_pack(db: Database, pack: int) -> dict[int, str]:
    """By key."""
    own = "key IN (SELECT trajectory FROM chunks WHERE pack = ?)"
    return dict(db.rows(f"SELECT key, id FROM trajectories WHERE {own}", (pack,)))


def unread(db: Database) -> list[TrajectoryRow]:
    return db.select(TrajectoryRow, "trajectories WHERE unread != 0 ORDER BY +key")


def upsert(db: Database, label: Label) -> int:
    """Add a trajectory, or bring its label up to date. The project changes only while it is a guess."""
    row = find(db, label.id, label.project if label.agent == "generic" else None)
    if row is None:
        return db.insert("trajectories", **label._asdict())
    if not row.settled and row.project != label.project:
        _unindex(db, row.key)
    db.run(
        "UPDATE trajectories SET source = ?, encoding = ?, project = ?, settled = ?, family = ?"
        " WHERE key = ?",
        (
            label.source,
            label.encoding,
            row.project if row.settled else label.project,
            row.settled or label.settled,
            row.family or label.family,
            row.key,
        ),
    )
    return row.key


def set_totals(db: Database, key: int, totals: Totals, state: int) -> None:
    columns = ", ".join(f"{field} = ?" for field in Totals._fields)
    db.run(f"UPDATE trajectories SET {columns}, unread = ? WHERE key = ?", (*totals, state, key))


def set_rank(db: Database, key: int, rank: int) -> None:
    db.run("UPDATE trajectories SET rank = ? WHERE key = ?", (rank, key))


def set_replayed(db: Database, key: int, record_ids: str, parent: str) -> None:
    db.run("UPDATE trajectories SET replayed = ?, parent = ? WHERE key = ?", (record_ids, parent, key))


def mark_all_unread(db: Database) -> None:
    db.run("UPDATE trajectories SET unread = 1 WHERE machine = ''")


def mark_outdated(db: Database, agent: Agent) -> None:
    """Have all that was derived from an agent's logs made again, whether or not it looks the same."""
    own = "trajectory IN (SELECT key FROM trajectories WHERE agent = ? AND machine = '')"
    db.run("UPDATE trajectories SET unread = 1 WHERE agent = ? AND machine = ''", (agent,))
    db.run(f"UPDATE episodes SET digest = 0 WHERE {own}", (agent,))
    db.run(f"UPDATE staged SET stamp = '' WHERE {own}", (agent,))


def rename(db: Database, key: int, id: str) -> None:
    db.run("UPDATE trajectories SET id = ?1, claimed = ?1, session = ?1 WHERE key = ?2", (id, key))


def usage(db: Database) -> dict[str, ProjectTotals]:
    rows = db.select(
        ProjectTotals,
        "(SELECT project, count(*) AS trajectories, max(last_time) AS last_time,"
        " sum((SELECT count(*) FROM episodes WHERE trajectory = t.key)) AS episodes,"
        " sum((SELECT coalesce(sum(size), 0) FROM chunks WHERE trajectory = t.key)) AS raw,"
        " sum((SELECT coalesce(sum(length), 0) FROM chunks WHERE trajectory = t.key)) AS archived"
        " FROM trajectories t GROUP BY project)",
    )
    return {row.project: row for row in rows}


def move_project(db: Database, old: str, new: str) -> None:
    """Give every row of `old` to `new`, in whichever table has a `project` column."""
    tables = db.rows(
        "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name = 'project'"
    )
    with db.transaction():
        for (table,) in tables:
            db.run(f'UPDATE OR IGNORE "{table}" SET project = ? WHERE project = ?', (new, old))


def _unindex(db: Database, key: int) -> None:
    db.run(
        "INSERT OR IGNORE INTO unindexed SELECT trajectory, line, block FROM episodes WHERE trajectory = ?",
        (key,),
    )


def is_forgotten(db: Database, id: str, project: str = "") -> bool:
    """`project` is given for a generic record only."""
    found = db.row("SELECT 1 FROM forgotten WHERE digest = ? AND project = ?", (digest(id), project))
    return found is not None


def add_forgotten(db: Database, id: str, project: str = "") -> None:
    db.run("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", (digest(id), project))


def drop_forgotten(db: Database, id: str, project: str) -> None:
    db.run("DELETE FROM forgotten WHERE digest = ? AND project = ?", (digest(id), project))


def delete(db: Database, keys: Sequence[int]) -> None:
    """Delete rows and their dependents, and record what the archive and the index still have to erase."""
    each = [(key,) for key in keys]
    with db.transaction():
        db.run_many(
            "UPDATE packs SET spoiled = 1 WHERE id IN (SELECT pack FROM chunks WHERE trajectory = ?)", each
        )
        if keys:
            # Damaged bytes that are no longer listed may be anyone's.
            db.run("UPDATE packs SET spoiled = 1 WHERE damaged")
        db.run_many("DELETE FROM trajectories WHERE key = ?", each)
        state.put(db, _ERASING, [*(erasing(db) or ()), *keys])


def erasing(db: Database) -> list[int] | None:
    """The keys of deleted trajectories, until their last bytes are gone."""
    keys: list[int] | None = state.get(db, _ERASING)
    return keys


def set_erased(db: Database) -> None:
    state.drop(db, _ERASING)


def delete_handovers(db: Database, project: str) -> None:
    db.run("DELETE FROM handovers WHERE project = ?", (project,))
    db.run("DELETE FROM model_texts WHERE project = ?", (project,))
