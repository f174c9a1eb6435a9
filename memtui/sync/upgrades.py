"""Bring stored data up to date, from the archive, once a reader or redaction has changed."""

from __future__ import annotations

from pathlib import Path

from memtui.store import chunks, state, trajectories
from memtui.store.database import Database
from memtui.trajectories import versions
from memtui.trajectories.versions import VERSIONS

_READ_WITH = "sync.readers"
_REDACTED_WITH = "sync.redaction"
# Set while the index or the database's files may still hold text from before it was redacted.
_UNERASED = "sync.unerased"
_OWN_LOGS = ("dream.log", "hook/faults.log", "hook/faults.old")


def queue_outdated(db: Database) -> None:
    """A store that names no version counts as out of date."""
    _redact_stored(db)
    read_with = state.get(db, _READ_WITH, {})
    if outdated := [agent for agent, version in VERSIONS.items() if read_with.get(agent) != version]:
        with db.transaction():
            for agent in outdated:
                trajectories.mark_outdated(db, agent)
            # A file that no reader knew may be known now.
            chunks.clear_seen(db, skipped_only=True)
            state.put(db, _READ_WITH, VERSIONS)


def start_current(db: Database) -> None:
    """Call before importing outside a whole sync, so that a new store is not taken for an old one."""
    if state.get(db, _READ_WITH) is None and not trajectories.count(db, None):
        _redact_stored(db)
        state.put(db, _READ_WITH, VERSIONS)


def owes_redaction(db: Database) -> bool:
    return state.get(db, _REDACTED_WITH) != versions.REDACTION or bool(state.get(db, _UNERASED))


def queue_erasing(db: Database) -> bool:
    """Call once the logs are read again. Returns whether their older text now waits to be erased."""
    if not state.get(db, _UNERASED):
        return False
    with db.transaction():
        # Forgetting no trajectory erases what the index and the database's files hold of replaced rows.
        trajectories.delete(db, [])
        state.drop(db, _UNERASED)
    return True


def _redact_stored(db: Database) -> None:
    """Redact what cannot be derived again, and queue the logs for the rest."""
    if state.get(db, _REDACTED_WITH) == versions.REDACTION:
        return
    from memtui.store import handovers, quoted
    from memtui.sync import pulled
    from memtui.text.secrets import redact

    handovers.flush_pending(db)
    pulled.derive_again(db)
    for name in _OWN_LOGS:
        _redact_file(db.home / name)
    with db.transaction():
        if quoted.rewrite(db, redact) or trajectories.count(db, None):
            state.put(db, _UNERASED, True)
        for agent in VERSIONS:
            trajectories.mark_outdated(db, agent)
        state.put(db, _REDACTED_WITH, versions.REDACTION)


def _redact_file(path: Path) -> None:
    from memtui.store import atomic
    from memtui.text.secrets import redact

    if path.is_file():
        text = path.read_bytes().decode(errors="replace")
        if (safe := redact(text, keep_lines=True)) != text:
            atomic.write(path, safe.encode(), mode=0o600)
