"""A stop is a row that no key decides. The cursor rests on one rather than slide onto a row unseen."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from memtui.tui.views import blocks as b
from memtui.tui.widgets.rows import Row, heading

STOP = ("", "")


def stop_row(label: str, page: b.Page) -> Row:
    return Row(STOP, page, heading(label).draw)


def _resting(label: str, why: str) -> Row:
    return stop_row(label, b.Page("", b.advice(why, ("j k", "go to the next or the previous row"))))


END = _resting("✓ End of this group", "That was the last of its group.")
LOST = _resting("· The list changed here", "The row that was here has gone, so the cursor waits.")


def after_deciding(rows: Sequence[Row], cursor: int, gone: Container[Any]) -> tuple[list[Row], Any]:
    """The rows that are left, and the key for the cursor: the next row under the same heading, or a stop."""
    left = [row for row in rows if row.key not in gone]
    heir = next((row for row in rows[cursor:] if row.key not in gone), None)
    if heir and heir.key is not None:
        return left, heir.key
    return with_stop(rows, cursor, left, END), STOP


def with_stop(before: Sequence[Row], cursor: int, rows: Sequence[Row], stop: Row) -> list[Row]:
    """`rows` with a stop after the last of them that was above the cursor."""
    rows = [row for row in rows if row.key != STOP]
    above = {row.key for row in before[:cursor]} - {None}
    at = max((at for at, row in enumerate(rows, 1) if row.key in above), default=0)
    return [*rows[:at], stop, *rows[at:]]
