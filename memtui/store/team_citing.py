"""What the tables of shared decisions and ratings have in common: their rows cite sessions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from memtui.store.database import Database, among

Table = Literal["team_decisions", "team_ratings"]


def shared_name(db: Database, trajectory: int, me: str) -> tuple[str, str]:
    """The member and the id by which the server would know a trajectory."""
    row = db.row(
        "SELECT member, shared_id, id FROM trajectories LEFT JOIN pulled ON trajectory = key WHERE key = ?",
        (trajectory,),
    )
    return (row["member"] or me, row["shared_id"] or row["id"]) if row else ("", "")


def trajectory_named(db: Database, keys: Sequence[str], pulled: str, logged: str) -> tuple[int, str] | None:
    """The key and id of the trajectory that was pulled under one id, or else logged here under the other."""
    where, values = among("+project", keys)
    row = db.row(
        f"SELECT key, id FROM trajectories WHERE id IN (?, ?) AND {where} ORDER BY machine = ''",
        (pulled, logged, *values),
    )
    return row and (row["key"], row["id"])


def delete(db: Database, table: Table, remote: str, author: str, id: str) -> bool:
    """Returns whether it was here."""
    return bool(_delete(db, table, "remote = ? AND author = ? AND id = ?", (remote, author, id)))


def delete_all(db: Database, table: Table, remote: str) -> int:
    return _delete(db, table, "remote = ?", (remote,))


def _delete(db: Database, table: Table, where: str, values: Sequence[str]) -> int:
    count = len(db.rows(f"SELECT DISTINCT author, id FROM {table} WHERE {where}", values))
    if count:
        db.run(f"DELETE FROM {table} WHERE {where}", values)
    return count
