"""Printing. Results go to stdout and everything else to stderr, with control characters removed."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TextIO

from memtui.i18n import localized
from memtui.text.sanitize import one_line, plain, well_formed

_NARROWEST_COLUMN, _READABLE_COLUMN = 12, 30
# The URL may have been read as a path, or cut short.
_PASSWORD = r"(postgres[\w+]*:/+[^\s:/]*:)(?:\S*(?=@)|\S*(?=…))|(password=)[^\s&]+"


def say(text: str = "") -> None:
    """Print a result on stdout."""
    _write(sys.stdout, plain(text))


def tell(text: str) -> None:
    """Print a remark on stderr, in the user's language if the catalogue knows it."""
    quote(localized(text))


def quote(text: str) -> None:
    """Print someone else's words on stderr, as they are."""
    _write(sys.stderr, plain(text))


def file_size(size: int) -> str:
    from rich.filesize import decimal  # slow to import, and most commands print no size

    return decimal(size)


def warn(text: str) -> None:
    quote(f"memtui: {localized(without_passwords(text))}")


def without_passwords(error: str) -> str:
    """An error quotes what was typed, and a database's URL may have been typed in any place."""
    return re.sub(_PASSWORD, lambda found: f"{found[1] or found[2]}[redacted]", error)


def say_json(value: object) -> None:
    """Named tuples and dataclasses become objects; paths and dates become strings."""
    utf8 = (sys.stdout.encoding or "").lower().startswith("utf")
    text = well_formed(json.dumps(_jsonable(value), ensure_ascii=not utf8, indent=2, default=str))
    _write(sys.stdout, re.sub("[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]], spare: Sequence[str] = ()) -> None:
    """Aligned columns, cut to fit a terminal but never in a pipe. The first column is never cut.

    The `spare` ones are left out, in turn, while the last column would have too little room.
    """
    import shutil

    from rich.cells import cell_len, set_cell_size

    cells = [[one_line("" if cell is None else str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    room = shutil.get_terminal_size().columns - 2 * (len(widths) - 1) if sys.stdout.isatty() else sum(widths)
    for heading in spare:
        if sum(widths[:-1]) + min(widths[-1], _READABLE_COLUMN) > room:
            at, room = cells[0].index(heading), room + 2
            del widths[at]
            cells = [row[:at] + row[at + 1 :] for row in cells]
    while sum(widths) > room and (widest := max(widths[1:], default=0)) > _NARROWEST_COLUMN:
        widths[widths.index(widest, 1)] -= 1
    for row in cells:
        fitted = (
            set_cell_size(cell, width) if cell_len(cell) <= width else set_cell_size(cell, width - 1) + "…"
            for cell, width in zip(row, widths, strict=True)
        )
        say("  ".join(fitted).rstrip())


@contextmanager
def progress_bar(label: str, *, of_bytes: bool = False) -> Iterator[Callable[[int, int], None] | None]:
    """Yield a `(done, total)` callback that draws a bar, or None when stderr is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    amount = progress.DownloadColumn() if of_bytes else progress.TaskProgressColumn()
    columns = (localized(label), progress.BarColumn(), amount, progress.TimeRemainingColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)


def _jsonable(value: object) -> object:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif fields := getattr(value, "__dataclass_fields__", None):
        value = {name: getattr(value, name) for name in fields}
    if isinstance(value, Mapping):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return value


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "replace").decode(encoding) + "\n")
