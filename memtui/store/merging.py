"""Add the rows of another store to this one. Where both have a row, this store's stays."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from sqlite3 import Row
from typing import Protocol

from memtui.config import absolute
from memtui.projects import Project
from memtui.store import team_sent, trajectories
from memtui.store.database import Database
from memtui.store.formats import digest
from memtui.store.team_notes import LEAVING

_WEIGHTS = "weights."


class Places(Protocol):
    """Where the other store's projects and files are on this machine. None leaves one out."""

    def key(self, old: str) -> str | None: ...
    def project(self, old: str) -> Project | None: ...
    def file(self, old: str, folder: str, path: str) -> Path | None: ...


class RowMerger:
    """`keys` gives each trajectory's key here by its key in `other`. Merging twice adds nothing."""

    def __init__(self, db: Database, other: Database, places: Places, keys: Mapping[int, int]) -> None:
        self._db, self._other, self._places, self._keys = db, other, places, keys

    def merge(self) -> None:
        # The triggers that `forget` relies on then remove whatever quotes those that were left out.
        left_out = [row.key for row in trajectories.listed(self._other, None) if row.key not in self._keys]
        trajectories.delete(self._other, left_out)
        with self._db.transaction():
            self._forks()
            self._episodes()
            self._forgotten()
            self._private()
            self._projects()
            self._state()
            self._changes()
            self._team_notes()
            self._handovers()
            self._dreams()
            self._model_calls()

    def merge_versions(self, old_folder: Path, folder: Path) -> None:
        with self._db.transaction():
            for row in self._rows("note_versions", folder=os.fsencode(old_folder)):
                own = {"folder": os.fsencode(folder), "file": row["file"], "time": row["time"]}
                if not self._find("note_versions", **own):
                    self._add("note_versions", row, id=None, **own)

    def _forks(self) -> None:
        """Which log is the original, unless this store has chosen."""
        ranked = {row[0] for row in self._db.rows("SELECT family FROM trajectories WHERE rank IS NOT NULL")}
        for row in self._rows("trajectories"):
            self._db.run(
                "UPDATE trajectories SET replayed = ?, rank = ? WHERE key = ? AND rank IS NULL",
                (row["replayed"], None if row["family"] in ranked else row["rank"], self._keys[row["key"]]),
            )

    def _episodes(self) -> None:
        """Marks, and the episodes that they were made on, which the next reading replaces."""
        unread = {key for key in self._keys.values() if not self._find("episodes", trajectory=key)}
        for row in self._rows("episodes"):
            if (key := self._keys[row["trajectory"]]) in unread and (
                added := self._add("episodes", row, key=None, digest=0)
            ):
                self._add_children("steps", "episode", row["key"], added)
                self._db.run(
                    "INSERT OR IGNORE INTO unindexed VALUES (?, ?, ?)", (key, row["line"], row["block"])
                )
        for row in self._rows("marks"):
            self._add("marks", row)

    def _forgotten(self) -> None:
        """What the other store forgot and this one still has stays, and may go on growing."""
        held = {
            (digest(row.claimed), row.project if row.agent == "generic" else "")
            for row in trajectories.listed(self._db, None)
        }
        for row in self._rows("forgotten"):
            project = row["project"] and self._places.key(row["project"])
            if project is not None and (row["digest"], project) not in held:
                self._db.run("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", (row["digest"], project))

    def _private(self) -> None:
        """The rest of a team's state is one machine's, and a team is joined again after a restore."""
        for row in self._rows("team_private", lifted=0):
            if not self._find("team_private", digest=row["digest"]):
                team_sent.set_private(self._db, row["digest"], True)

    def _projects(self) -> None:
        def here(key: str | None) -> str:
            return (self._places.key(key) or "") if key else ""

        for row in self._rows("projects"):
            key, into = here(row["key"]), here(row["merged_into"])
            if key and key != into:
                self._add("projects", row, key=key, memory_dir=None, kind=None, merged_into=into or None)
        for row in self._rows("checkouts"):
            if key := here(row["key"]):
                others = {name: here(row[name]) for name in ("holder", "joined_to")}
                self._add("checkouts", row, key=key, repository=here(row["repository"]) or key, **others)

    def _state(self) -> None:
        for row in self._rows("state"):
            if row["name"].startswith("preference."):
                self._add("state", row)
            elif row["name"].startswith(_WEIGHTS) and (key := self._places.key(row["name"][len(_WEIGHTS) :])):
                self._add("state", row, name=_WEIGHTS + key)

    def _changes(self) -> None:
        """A change comes with its files only if all are notes or rules, so `undo` can write nowhere else."""
        known = {tuple(row) for row in self._db.rows("SELECT time, summary FROM changes")}
        for row in self._rows("changes"):
            project = self._places.project(row["project"])
            if project is None or row["state"] == "pending" or (row["time"], row["summary"]) in known:
                continue
            edits = self._rows("change_files", change=row["id"])
            folder = os.fsdecode(row["folder"])
            paths = [self._places.file(row["project"], folder, os.fsdecode(edit["path"])) for edit in edits]
            usable = None not in paths and not any(edit["link"] for edit in edits)
            if not usable and not self._rows("decisions", change=row["id"]):
                continue
            own = os.fsencode(absolute(project.memory_dir))
            change = self._add("changes", row, id=None, folder=own, made="[]")
            for edit, path in zip(edits, paths, strict=True) if usable else ():
                self._add("change_files", edit, change=change, path=os.fsencode(str(path)))
            for table in ("change_reviews", "decisions") if usable else ("decisions",):
                self._add_children(table, "change", row["id"], change)

    def _team_notes(self) -> None:
        """The user's own versions, which wait until their project is shared from here. Any may have left."""
        for row in self._rows("team_note_versions"):
            made = self._rows("changes", id=row["change"])
            own = [self._find("changes", time=old["time"], summary=old["summary"]) for old in made]
            change = next((found["id"] for found in own if found), None)
            self._add("team_note_versions", row, state=max(row["state"], LEAVING), change=change)

    def _handovers(self) -> None:
        for row in self._rows("handovers"):
            sources = self._rows("handover_sources", handover=row["key"])
            if not all(self._places.key(each["project"]) for each in (row, *sources)):
                continue
            own = self._find("handovers", payload=row["payload"], session=row["session"], time=row["time"])
            if own is None:
                self._add_children(
                    "handover_sources", "handover", row["key"], self._add("handovers", row, key=None)
                )
                continue
            rate = "SET helpful = coalesce(helpful, ?) WHERE"
            self._db.run(f"UPDATE handovers {rate} key = ?", (row["helpful"], own["key"]))
            self._db.run_many(
                f"UPDATE handover_sources {rate} handover = ? AND position = ?",
                [(source["helpful"], own["key"], source["position"]) for source in sources],
            )

    def _dreams(self) -> None:
        for row in self._rows("themes"):
            self._add_children("quotes", "theme", row["key"], self._add("themes", row, key=None))
        for row in self._rows("diary"):
            project = self._places.key(row["project"])
            if project and not self._find("diary", project=project, day=row["day"], digest=row["digest"]):
                entry = self._add("diary", row, key=None)
                for theme in self._rows("diary_themes", entry=row["key"]):
                    added = self._add("diary_themes", theme, key=None, entry=entry)
                    self._add_children("quotes", "diary_theme", theme["key"], added)

    def _model_calls(self) -> None:
        quotes: dict[int, list[Row]] = {}
        for quote in self._rows("model_quotes"):
            quotes.setdefault(quote["call"], []).append(quote)
        for row in self._rows("model_calls"):
            if not self._find("model_calls", time=row["time"], purpose=row["purpose"]):
                call = self._add("model_calls", row, id=None)
                self._add_children("model_texts", "call", row["id"], call)
                for quote in quotes.get(row["id"], ()):
                    self._add("model_quotes", quote, call=call)

    def _rows(self, table: str, **equal: object) -> list[Row]:
        return self._other.rows(f"SELECT * FROM {table} WHERE {_all_equal(equal)}", tuple(equal.values()))

    def _find(self, table: str, **equal: object) -> Row | None:
        sql = f"SELECT * FROM {table} WHERE {_all_equal(equal)} LIMIT 1"
        found: Row | None = self._db.row(sql, tuple(equal.values()))
        return found

    def _add_children(self, table: str, column: str, old: int, new: int | None) -> None:
        for row in self._rows(table, **{column: old}) if new else ():
            self._add(table, row, **{column: new})

    def _add(self, table: str, row: Row, /, **changed: object) -> int | None:
        """Insert a row, with this store's project and trajectory. Returns its new id, if it was added."""
        columns = dict(zip(row.keys(), row, strict=True))
        if columns.get("trajectory") is not None:
            columns["trajectory"] = self._keys[columns["trajectory"]]
        if columns.get("project"):
            columns["project"] = self._places.key(columns["project"])
        # A row of an excluded project has no project here, and is ignored like one that exists.
        values = tuple((columns | changed).values())
        added = self._db.run(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(values))})", values)
        return added if self._db.row("SELECT changes()")[0] else None


def _all_equal(columns: Mapping[str, object]) -> str:
    return " AND ".join(f"{name} = ?" for name in columns) or "1"
