"""The projects that memtui has seen, and which were merged."""

from __future__ import annotations

from pathlib import Path

from memtui.projects import Project
from memtui.store.database import Database


def add(db: Database, key: str) -> None:
    db.run("INSERT OR IGNORE INTO projects (key) VALUES (?)", (key,))


def add_folder(db: Database, project: Project) -> None:
    """Remember a project whose memory folder cannot be worked out from its key."""
    db.run(
        "INSERT INTO projects (key, memory_dir, kind) VALUES (?1, ?2, ?3)"
        " ON CONFLICT (key) DO UPDATE SET memory_dir = ?2, kind = ?3",
        (project.key, str(project.memory_dir), project.kind),
    )


def known(db: Database) -> dict[str, Project | None]:
    """Every unmerged project's key, with the project itself where `add_folder` stored it."""
    return {
        row["key"]: Project(row["key"], Path(row["memory_dir"]), row["kind"]) if row["kind"] else None
        for row in db.rows("SELECT * FROM projects WHERE merged_into IS NULL ORDER BY key")
    }


def resolve(db: Database, key: str) -> str:
    """The project that `key` was merged into, or `key` itself."""
    row = db.row("SELECT merged_into FROM projects WHERE key = ?", (key,))
    return str(row["merged_into"]) if row and row["merged_into"] else key


def merge(db: Database, old: str, new: str) -> None:
    """Send `old`, and whatever was merged into it, to `new`."""
    with db.transaction():
        add(db, new)
        db.run("UPDATE projects SET merged_into = ?2 WHERE key = ?1 OR merged_into = ?1", (old, new))
