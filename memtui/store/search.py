"""What search and retrieval need to know about the episodes that the index names."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence

from memtui.store.database import Database, among
from memtui.store.episodes import EpisodeRow

_BLOCK_BITS = 10
_LINE_BITS = 26


def number_of(trajectory: int, line: int = 0, block: int = 0) -> int:
    """An episode's number in the index. Numbers rise in the order in which trajectories were stored."""
    return (trajectory << _LINE_BITS | line % (1 << _LINE_BITS)) << _BLOCK_BITS | block % (1 << _BLOCK_BITS)


def number_in(trajectory: int, episode_id: str) -> int:
    line, block = episode_id.rpartition(":")[2].split(".")
    return number_of(trajectory, int(line), int(block))


def trajectory_key(number: int) -> int:
    return number >> _LINE_BITS + _BLOCK_BITS


def episode_rows(db: Database, numbers: Collection[int]) -> dict[int, EpisodeRow]:
    """In the order asked for. The index may name some that are gone."""
    places = [(trajectory_key(number), (number >> _BLOCK_BITS) % (1 << _LINE_BITS)) for number in numbers]
    rows = db.select(
        EpisodeRow,
        "json_each(?) AS place CROSS JOIN judged_episodes AS e"
        " ON e.trajectory = json_extract(place.value, '$[0]') AND e.line = json_extract(place.value, '$[1]')",
        (json.dumps(places),),
    )
    found = {number_of(*row.place): row for row in rows}
    return {number: found[number] for number in numbers if number in found}


def narrowed(
    db: Database, keys: Sequence[str] | None, start: float | None, end: float | None, agent: str, result: str
) -> list[tuple[int, str, str]]:
    """The number, project and edited files of the searchable episodes that fit, newest first."""
    where, values = among("project", keys)
    given = {"time >= ?": start, "time <= ?": end, "agent = ?": agent or None, "result = ?": result or None}
    tests = {test: value for test, value in given.items() if value is not None}
    rows = db.rows(
        "SELECT trajectory, line, block, project, files_edited FROM judged_episodes"
        f" WHERE {' AND '.join([where, 'NOT automated', *tests])} ORDER BY time DESC, key DESC",
        (*values, *tests.values()),
    )
    return [(number_of(*row[:3]), row[3], row[4]) for row in rows]


def with_merged(db: Database, keys: Sequence[str]) -> list[str]:
    """`keys` and those merged into them, under which older episodes are still indexed."""
    where, values = among("merged_into", keys)
    return [*keys, *(row[0] for row in db.rows(f"SELECT key FROM projects WHERE {where}", values))]


def session_keys(db: Database, session: str) -> list[int]:
    """The trajectories of a session, with its subagents' and theirs."""
    rows = db.rows(
        "WITH RECURSIVE own (key, id) AS ("
        " SELECT key, id FROM trajectories WHERE session = ?"
        " UNION SELECT t.key, t.id FROM own JOIN trajectories AS t"
        " ON t.parent = own.id AND t.parent != '' AND t.subagent"
        ") SELECT key FROM own",
        (session,),
    )
    return [row["key"] for row in rows]


def has_episodes(db: Database) -> bool:
    return db.row("SELECT 1 FROM episodes LIMIT 1") is not None


def votes(
    db: Database, sources: Collection[tuple[str, str]], before: float | None
) -> dict[tuple[str, str], float]:
    """For each source by project and id, the number of helpful ratings minus the unhelpful ones.

    A rating of a whole payload counts for each of its sources that has none of its own. A teammate has one
    voice however often they rate, and all teammates together weigh less than one rating by the user.
    """
    rows = db.rows(
        "SELECT s.project, s.id, NULL, sum(2 * coalesce(s.helpful, h.helpful) - 1)"
        " FROM handover_sources AS s JOIN handovers AS h ON h.key = s.handover"
        " WHERE s.id IN (SELECT value FROM json_each(?1)) AND h.moment = 'task'"
        " AND (?2 IS NULL OR h.time < ?2) GROUP BY 1, 2"
        " UNION ALL SELECT NULL, source, author, sum(2 * helpful - 1) FROM team_ratings"
        " WHERE source IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR time < ?2) GROUP BY 2, 3",
        (json.dumps([id for _, id in sources]), before),
    )
    own: dict[tuple[str, str], int] = {}
    voices: dict[str, int] = {}
    for project, id, author, total in rows:
        if author is None:
            own[project, id] = total or 0
        else:
            voices[id] = voices.get(id, 0) + max(-1, min(total, 1))
    found = {key: own.get(key, 0) + (n := voices.get(key[1], 0)) / (abs(n) + 1) for key in sources}
    return {key: total for key, total in found.items() if total}
