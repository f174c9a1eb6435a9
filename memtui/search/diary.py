"""The diary as texts to search. It reads the stored rows, since the dream's own types are slow to import."""

from __future__ import annotations

import json
from datetime import date

from memtui.search.finder import Hit
from memtui.store import dreams
from memtui.store.database import Database
from memtui.store.formats import DIARY_ENTRY, DIARY_THEME


def searchable(db: Database, project: str, until: date | None) -> list[Hit]:
    """A hit for each day, newest first. Every night names much the same, so only the last to do so has it."""
    lines: dict[str, list[str]] = {}
    for day, data in dreams.last_named(db, project, str(until or date.max)):
        theme = dict(zip(DIARY_THEME, json.loads(data)[1], strict=False))
        lines.setdefault(day, []).append(dreams.THEME_LINE.format_map(theme))
    hits, told = [], set()
    for day, data in dreams.diary_days(db, project, str(until or date.max)):
        notices = dict(zip(DIARY_ENTRY, json.loads(data), strict=False)).get("notices", ())
        text = [*lines.get(day, ()), *(f"Notice: {notice}" for notice in notices if notice not in told)]
        told.update(notices)
        hits.append(Hit("diary", day, f"Dream of {day}", "\n".join(text), project, date=day))
    return hits
