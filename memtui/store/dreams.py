"""Staged lessons, themes, decisions and the diary. Records are kept as the JSON that `dream` hands in."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from memtui.store import checkouts
from memtui.store.database import Database, among
from memtui.store.formats import DIARY_THEME

Kind = Literal["approve", "reject", "snooze", "merge", "drop"]
THEME_LINE = "{id}  {action}  {score:.2f}  {text} ({reason})"  # a diary's theme, as printed and searched


class Staged(NamedTuple):
    """The lessons read from one daily log or episode, cached until its stamp changes."""

    source: str
    stamp: str
    trajectory: str
    lessons: str


class Quoting(NamedTuple):
    """A JSON record, and the ids of the trajectories that it quotes. Forgetting one of them deletes it."""

    data: str
    trajectories: frozenset[str]


class StoredTheme(NamedTuple):
    id: str
    recalls: int | None
    record: Quoting


class Decision(NamedTuple):
    kind: Kind
    fingerprint: str
    text: str
    detail: str = ""
    trajectory: str = ""
    change: int = 0
    proposal: str = ""
    shareable: int = 0  # see the table `decisions`


class StoredEntry(NamedTuple):
    digest: str
    data: str
    themes: list[str]


def staged(db: Database, project: str) -> dict[str, Staged]:
    rows = db.rows("SELECT source, stamp, lessons FROM staged WHERE project = ?", (project,))
    return {row["source"]: Staged(**row, trajectory="") for row in rows}


def log_stamps(db: Database, project: str) -> dict[str, str]:
    rows = db.rows("SELECT source, stamp FROM staged WHERE project = ? AND trajectory IS NULL", (project,))
    return dict(map(tuple, rows))


def restage(db: Database, project: str, read: Iterable[Staged], gone: Iterable[str]) -> None:
    with db.transaction():
        db.run_many("DELETE FROM staged WHERE project = ? AND source = ?", ((project, name) for name in gone))
        known = _trajectory_keys(db, project)
        db.run_many(
            "INSERT OR REPLACE INTO staged VALUES (?, ?, ?, ?, ?)",
            (
                (project, one.source, one.stamp, known.get(one.trajectory), one.lessons)
                for one in read
                if not one.trajectory or one.trajectory in known
            ),
        )


def themes(db: Database, project: str, min_recalls: int = 0) -> dict[str, str]:
    """By id."""
    sql = "SELECT id, data FROM themes WHERE project = ? AND (recalls IS NULL OR recalls >= ?) ORDER BY key"
    return {row["id"]: row["data"] for row in db.rows(sql, (project, min_recalls))}


def themes_stamp(db: Database) -> tuple[object, ...]:
    """It changes when any project's themes do."""
    return tuple(db.row("SELECT count(*), max(key), total(length(data)) FROM themes") or ())


def put_themes(db: Database, project: str, found: Iterable[StoredTheme], *, dreamt: bool) -> None:
    """A dream's themes replace the last dream's. Those that an agent or the user proposed are added."""
    with db.transaction():
        if dreamt:
            db.run("DELETE FROM themes WHERE project = ? AND dreamt", (project,))
        known = _trajectory_keys(db, project)
        for theme in found:
            # A trajectory may have been forgotten while the dream ran.
            if theme.record.trajectories <= known.keys():
                key = db.run(
                    "INSERT OR REPLACE INTO themes VALUES (NULL, ?, ?, ?, ?, ?)",
                    (project, theme.id, dreamt, theme.recalls, theme.record.data),
                )
                for name in theme.record.trajectories:
                    db.run("INSERT INTO quotes (trajectory, theme) VALUES (?, ?)", (known[name], key))


def decisions(db: Database, project: str) -> list[Decision]:
    """Those that were not undone, oldest first. A rejection holds in every checkout of the project."""
    joined, keys = among("c.project", checkouts.together(db, project))
    rows = db.rows(
        "SELECT d.kind, d.fingerprint, d.text, d.detail, d.change FROM decisions d"
        " JOIN changes c ON c.id = d.change WHERE c.state = 'done'"
        f" AND (c.project = ? OR d.kind = 'reject' AND {joined}) ORDER BY c.time, d.rowid",
        (project, *keys),
    )
    return [Decision(**row) for row in rows]


def taken_back(db: Database, project: str) -> set[str]:
    """The fingerprints of lessons whose approval was undone."""
    rows = db.rows(
        "SELECT d.fingerprint FROM decisions d JOIN changes c ON c.id = d.change"
        " WHERE c.project = ? AND c.state = 'undone' AND d.kind = 'approve'",
        (project,),
    )
    return {row["fingerprint"] for row in rows}


def decide(db: Database, project: str, change: int, made: Collection[Decision]) -> None:
    known = _trajectory_keys(db, project)
    db.run_many(
        "INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                change,
                d.kind,
                d.fingerprint,
                d.text,
                d.detail,
                known.get(d.trajectory),
                d.proposal,
                d.shareable,
            )
            for d in made
        ),
    )


def diary(db: Database, project: str, limit: int | None = None, day: str | None = None) -> list[StoredEntry]:
    """Newest first."""
    rows = db.rows(
        "SELECT key, digest, data FROM diary WHERE project = ?1 AND (?2 IS NULL OR day = ?2)"
        " ORDER BY day DESC, key DESC LIMIT ?3",
        (project, day, -1 if limit is None else limit),
    )
    named = "SELECT data FROM diary_themes WHERE entry = ? ORDER BY key"
    return [
        StoredEntry(row["digest"], row["data"], [theme["data"] for theme in db.rows(named, (row["key"],))])
        for row in rows
    ]


def diary_days(db: Database, project: str, until: str) -> list[tuple[str, str]]:
    """Each day up to `until` with its last entry, newest first."""
    sql = (
        "SELECT day, data, max(key) FROM diary WHERE project = ? AND day <= ? GROUP BY day ORDER BY day DESC"
    )
    return [(row["day"], row["data"]) for row in db.rows(sql, (project, until))]


def last_named(db: Database, project: str, until: str) -> list[tuple[str, str]]:
    """Each wording of a theme in the diary, with the last day up to `until` that named it."""
    rows = db.rows(
        "SELECT max(day), t.data FROM diary_themes t JOIN diary d ON d.key = t.entry"
        " WHERE project = ? AND day <= ? GROUP BY json_extract(t.data, ?) ORDER BY t.key",
        (project, until, f"$[1][{DIARY_THEME.index('text')}]"),
    )
    return [(row[0], row[1]) for row in rows]


def add_entry(db: Database, project: str, day: str, digest: str, data: str, named: Iterable[Quoting]) -> None:
    with db.transaction():
        sql = "INSERT INTO diary (project, day, digest, data) VALUES (?, ?, ?, ?)"
        entry = db.run(sql, (project, day, digest, data))
        known = _trajectory_keys(db, project)
        for theme in named:
            if theme.trajectories <= known.keys():
                key = db.run("INSERT INTO diary_themes (entry, data) VALUES (?, ?)", (entry, theme.data))
                for name in theme.trajectories:
                    db.run("INSERT INTO quotes (trajectory, diary_theme) VALUES (?, ?)", (known[name], key))


def _trajectory_keys(db: Database, project: str) -> dict[str, int]:
    """In all the project's checkouts. Where generic records share an id, this checkout's wins."""
    joined, keys = among("project", checkouts.together(db, project))
    rows = db.rows(f"SELECT id, key FROM trajectories WHERE {joined} ORDER BY project = ?", (*keys, project))
    return dict(map(tuple, rows))
