"""The stored text that quotes logs or notes, and that reading the logs again would not replace."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from memtui.store.database import Database

_TEXT_COLUMNS = {
    "handovers": ("task", "text"),
    "marks": ("reason",),
    "decisions": ("text", "detail"),
    "team_decisions": ("text", "reason"),
    "team_note_versions": ("text",),
    "changes": ("summary",),
    "model_calls": ("error",),
    "model_texts": ("sent", "reply"),
}
_JSON_COLUMNS = {
    "handover_sources": ("detail",),
    "staged": ("lessons",),
    "themes": ("data",),
    "diary": ("data",),
    "diary_themes": ("data",),
}


def rewrite(db: Database, change: Callable[[str], str]) -> bool:
    """Pass every such text through `change`. Returns whether any changed. Ids are left as they are."""
    ids = {id for row in db.rows("SELECT id, session FROM trajectories") for id in row if id}

    def within(value: Any) -> Any:
        if isinstance(value, list):
            return [within(item) for item in value]
        is_text = isinstance(value, str) and value not in ids and value.rpartition(":")[0] not in ids
        return change(value) if is_text else value

    def in_json(data: str) -> str:
        old = json.loads(data)
        return data if (new := within(old)) == old else json.dumps(new, separators=(",", ":"))

    changed = False
    with db.transaction():
        for tables, changing in ((_TEXT_COLUMNS, change), (_JSON_COLUMNS, in_json)):
            for table, columns in tables.items():
                for column in columns:
                    texts = [row[0] for row in db.rows(f"SELECT DISTINCT {column} FROM {table}")]
                    pairs = [(new, old) for old in texts if (new := changing(old)) != old]
                    db.run_many(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", pairs)
                    changed = changed or bool(pairs)
        # A lesson may have lost the context that shows its secret, so the next dream reads its source again.
        db.run("UPDATE staged SET stamp = ''")
    return changed
