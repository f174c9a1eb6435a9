"""When agents last opened a Markdown file, or were handed a note."""

from collections.abc import Sequence

from memtui.store import handovers
from memtui.store.database import Database, among

_NEWEST = 100  # hand-overs, among which are those that are still pending


def last_reads(db: Database, keys: Sequence[str] | None) -> tuple[dict[str, float], dict[str, float]]:
    """When the latest episode to open each began: files of the agent's memory folder, and all others."""
    where, values = among("project", keys)
    rows = db.rows(
        "SELECT e.time, notes_read, files_read FROM episodes e JOIN trajectories t ON t.key = e.trajectory"
        f" WHERE {where} AND machine = '' AND e.time IS NOT NULL"
        " AND (notes_read != '' OR files_read LIKE '%.md%')"
        " ORDER BY e.time",
        values,
    )
    own, others = (
        {file: row["time"] for row in rows for file in row[column].split("\n") if file.endswith(".md")}
        for column in ("notes_read", "files_read")
    )
    return own, others


def last_given(db: Database, project: str) -> dict[str, float]:
    """By note id."""
    rows = db.rows(
        "SELECT s.id, max(time) FROM handover_sources s JOIN handovers ON key = handover"
        " WHERE kind = 'note' AND s.project = ? GROUP BY s.id",
        (project,),
    )
    given: dict[str, float] = {row[0]: row[1] for row in rows}
    for handover in handovers.latest(db, None, _NEWEST):
        for source in handover.sources:
            if (source.kind, source.project) == ("note", project):
                given[source.id] = max(handover.time, given.get(source.id, 0))
    return given
