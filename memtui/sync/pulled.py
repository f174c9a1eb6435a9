"""What a sync does for trajectories that came from a team's server, and so cannot be read again."""

from __future__ import annotations

from memtui.errors import MemtuiError
from memtui.store import episodes, pulled, trajectories
from memtui.store.database import Database
from memtui.store.trajectories import READ, Totals
from memtui.trajectories.episodes import RawEpisode
from memtui.trajectories.packing import pack, safe_name
from memtui.trajectories.rows import episode_from, steps_from


def derive_again(db: Database) -> None:
    """Redact the stored steps again, and find their titles and fixes. Damaged ones are left to be pulled."""
    for key in (row.key for row in pulled.listed(db, None)):
        stored = []
        for row, data in pulled.unmarked_episodes(db, key):
            old = episode_from(row)
            try:
                steps = steps_from(data)
            except MemtuiError:
                pulled.set_lost(db, key)
                continue
            raw = RawEpisode(old.task, steps, old.outcome, old.files_read, old.files_edited)
            stored.append(pack(raw, old.time)._replace(tokens=old.tokens, notes_read=""))
        held = trajectories.get(db, key)
        totals = Totals._make(getattr(held, field) for field in Totals._fields)
        with db.transaction():
            episodes.replace(db, key, stored)
            safe = totals._replace(title=safe_name(totals.title), branch=safe_name(totals.branch))
            trajectories.set_totals(db, key, safe, READ)
