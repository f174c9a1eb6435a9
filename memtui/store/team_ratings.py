"""The ratings that a team's members have shared, and those made here that may be."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memtui.store.database import Database, among
from memtui.store.team_notes import PREFIX


class Rating(NamedTuple):
    source: str  # an episode's or a team note's id on this machine
    helpful: bool
    time: float
    trajectory: int | None  # the episode's
    given_in: int | None = None  # the trajectory of the session that received the payload, if known


def add(db: Database, remote: str, author: str, id: str, rating: Rating) -> None:
    db.run("INSERT INTO team_ratings VALUES (?, ?, ?, ?, ?, ?, ?)", (remote, author, id, *rating[:4]))


def own(db: Database, keys: Sequence[str]) -> list[Rating]:
    """Of episodes and team notes. A payload's rating counts for each source that has none of its own."""
    where, values = among("h.project", keys)
    source_where, _ = among("s.project", keys)
    rows = db.rows(
        "SELECT s.id, coalesce(s.helpful, h.helpful), h.time, s.trajectory,"
        " (SELECT min(key) FROM trajectories WHERE session = h.session AND session != '' AND NOT subagent)"
        " FROM handovers h JOIN handover_sources s ON s.handover = h.key"
        f" WHERE {where} AND {source_where} AND h.moment = 'task'"
        " AND coalesce(s.helpful, h.helpful) IS NOT NULL"
        " AND (s.trajectory IS NOT NULL OR s.kind = 'note' AND s.id GLOB ?)",
        (*values, *values, PREFIX + "[0-9a-f]" * 8),
    )
    return [Rating(source, bool(helpful), *rest) for source, helpful, *rest in rows]
