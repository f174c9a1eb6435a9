"""Turn what the store holds into trajectories, episodes and steps."""

from __future__ import annotations

import json
from typing import Any

from memtui.errors import MemtuiError
from memtui.trajectories.model import Episode, Outcome, Step, Trajectory

_FILES = Step._fields.index("files")


def trajectory_from(row: Any) -> Trajectory:
    return Trajectory._make(row[field] for field in Trajectory._fields)


def episode_from(row: Any) -> Episode:
    """From a row of the view `judged_episodes`."""
    read, edited = row["files_read"], row["files_edited"]
    return Episode(
        f"{row['trajectory_id']}:{row['line']}.{row['block']}",
        row["trajectory_id"],
        row["project"],
        row["agent"],
        row["session"],
        row["task"],
        row["time"],
        Outcome(row["result"], row["reason"], row["judge"]),
        row["steps"],
        row["errors"],
        row["tokens"],
        tuple(read.split("\n")) if read else (),
        tuple(edited.split("\n")) if edited else (),
        bool(row["subagent"]),
    )


def steps_from(data: bytes) -> list[Step]:
    import zstandard

    try:
        rows = json.loads(zstandard.decompress(data))
    except (zstandard.ZstdError, ValueError):
        raise MemtuiError("an episode's stored steps are damaged; run `memtui sync --rebuild`") from None
    for fields in rows:
        fields[_FILES] = tuple(fields[_FILES])
    return [Step(*fields) for fields in rows]
