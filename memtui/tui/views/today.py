"""Today: its opening lines and chart, and its sections, cut to fit the screen."""

from __future__ import annotations

from collections.abc import Container, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.text import Text

from memtui.desk.today import GIVEN_DAYS, ChangedNote, Day, Today, Worked
from memtui.i18n import localized, tr, trn
from memtui.text.bars import bars
from memtui.text.dates import local_day
from memtui.tui.context import Place
from memtui.tui.drawing import cell, spread, words
from memtui.tui.views import blocks as b
from memtui.tui.views import sessions
from memtui.tui.widgets.rows import Draw, Row, heading

if TYPE_CHECKING:
    from memtui.curator.fixes import KnownFix
    from memtui.store.handovers import Logged

_GAP = Row(None, None, lambda _: (Text(), Text()))
_GIVEN_LISTED = 20  # as many as the Curate pane lists
_ROOMY_FROM = 22  # rows
_WIDE_CHART_FROM = 116  # columns


class Entry(NamedTuple):
    """A row's item: the thing, and where Enter leads."""

    thing: Any
    place: Place


class More(NamedTuple):
    """Stands for the rows of a section that do not fit."""

    section: str


class Section(NamedTuple):
    name: str
    title: str
    detail: str
    rows: list[Row]
    share: int = 1  # rows that it takes in each round of sharing out the room; with 0, only what is left


def _row(thing: Any, place: Place, draw: Draw, tag: str = "") -> Row:
    key = (place.project, f"{place.pane}:{place.id}:{place.at}:{tag}")
    return Row(key, Entry(thing, place), lambda _: draw(thing))


def sections(today: Today, width: sessions.Width) -> list[Section]:
    def worked(each: Worked) -> tuple[Text, Text]:
        return sessions.session_line(each.session, width(), each.unfinished)

    new, earlier = (
        [_row(each, sessions.place_of(each.session), worked) for each in today.sessions if each.new == is_new]
        for is_new in (True, False)
    )
    errors = [
        _row(one, Place("trajectories", one.project, one.episode, one.fix.step), _error)
        for one in today.errors
    ]
    given = [
        _row(one, Place("curate", one.project, one.id), _given, str(one.time))
        for one in today.given[:_GIVEN_LISTED]
    ]
    cost = tr("{tokens} in {n} days", tokens=trn(today.tokens, "token"), n=GIVEN_DAYS)
    listed = str(len(new))
    if len(new) < today.new_sessions:
        listed = tr("the latest {n} of {total}", n=len(new), total=today.new_sessions)
    found = [
        Section("new", tr("New sessions"), listed, new, 2),
        Section("earlier", tr("Earlier sessions"), "", earlier, 0 if new else 1),
        Section("waiting", tr("Waiting for a decision"), str(today.waiting), _waiting(today)),
        Section("errors", tr("Errors that keep coming back"), "", errors),
        Section("given", tr("Given to agents"), cost, given),
    ]
    return [section for section in found if section.rows]


def _waiting(today: Today) -> list[Row]:
    if not today.waiting:
        return []
    from memtui.tui.views.dreams import proposal_row  # kept out of the first screen
    from memtui.tui.views.notes import revision_row

    rows = [*map(proposal_row, today.proposals), *(revision_row(*note) for note in today.changed)]
    things = [*today.proposals, *today.changed]
    return [
        _row(thing, Place("queue", *row.key), _note if isinstance(thing, ChangedNote) else row.draw)
        for thing, row in zip(things, rows, strict=True)
    ]


def _note(note: ChangedNote) -> tuple[Text, Text]:
    left = Text.assemble(("✎ ", "warn"), cell(note.revision.file))
    return left, cell(tr("{change} by the agent", change=localized(note.revision.kind)), "muted")


def _error(known: KnownFix) -> tuple[Text, Text]:
    left = Text.assemble(("↻ ", "bad"), cell(known.fix.error))
    return left, Text.assemble(" ", cell(trn(known.sessions, "session"), "muted"))


def _given(given: Logged) -> tuple[Text, Text]:
    task = tr("The brief at a session's start") if given.moment == "start" else given.task
    facts = f" {trn(given.tokens, 'token')}  {b.short_day(given.time)}"
    return Text.assemble(("→ ", "code"), cell(task)), Text.assemble((facts, "muted"))


def fitted(found: Sequence[Section], height: int, opened: Container[str]) -> list[Row]:
    """Every section in sight at once, but for those that the user has `opened` in full."""
    gaps = int(height >= _ROOMY_FROM)
    shown = dict.fromkeys((section.name for section in found), 0)
    shown |= {section.name: min(len(section.rows), 2) for section in found if section.share}
    room = height + gaps - sum(1 + gaps + count for count in shown.values() if count)
    while room > 0 and (short := [one for one in found if one.share and shown[one.name] < len(one.rows)]):
        for section in short:
            taken = min(section.share, len(section.rows) - shown[section.name], room)
            shown[section.name] += taken
            room -= taken
    rows: list[Row] = []
    for section in found:
        count = shown[section.name] or max(room - 1 - gaps, 0)
        if section.name in opened:
            count = len(section.rows)
        if count:
            rows += [*[_GAP] * (gaps * bool(rows)), heading(section.title, section.detail)]
            rows += _cut(section, count)
    return rows


def _cut(section: Section, count: int) -> list[Row]:
    if count >= len(section.rows) or section.name == "earlier":
        return section.rows[:count]
    left_out = [row.item.thing for row in section.rows[count - 1 :]]
    unfinished = sum(isinstance(thing, Worked) and bool(thing.unfinished) for thing in left_out)
    label = cell("▸ " + tr("{n} more", n=len(left_out)), "muted")
    aside = cell(tr("{n} unfinished", n=unfinished) if unfinished else "", "warn")
    return [*section.rows[: count - 1], Row(("", section.name), More(section.name), lambda _: (label, aside))]


def banner(today: Today, width: int) -> list[Text]:
    """What is new on the left, and the chart on the right."""
    left = [cell(_headline(today), "bold"), _needs_you(today), _totals(today.days)]
    chart = _chart(today.days, 2 if width >= _WIDE_CHART_FROM else 1, len(left) - 1)
    return [spread(text, drawn, width) for text, drawn in zip(left, chart, strict=True)]


def _headline(today: Today) -> str:
    new = trn(today.new_sessions, "session")
    if today.since is None:
        return tr("{new} in the last week", new=new) if today.new_sessions else tr("Nothing new this week.")
    clock, day = f"{datetime.fromtimestamp(today.since):%H:%M}", b.short_day(today.since)
    if (local_day(today.now) - local_day(today.since)).days == 1:
        day = tr("yesterday")
    if today.new_sessions:
        return tr("{new} since {day} {clock}", new=new, day=day, clock=clock)
    return tr("Nothing new since {day} {clock}.", day=day, clock=clock)


def _needs_you(today: Today) -> Text:
    needs = [
        today.unfinished and tr("{n} unfinished", n=today.unfinished),
        today.waiting and tr("{n} waiting for a decision", n=today.waiting),
    ]
    if any(needs):
        return cell(b.dotted(needs), "warn")
    return cell(tr("Nothing waits for a decision.") if today.whole else "", "muted")


def _totals(days: Sequence[Day]) -> Text:
    if not days:
        return Text()
    every, good, bad = (sum(column) for column in zip(*(day[1:] for day in days), strict=True))
    weeks = tr("{episodes} in {n} weeks", episodes=trn(every, "episode"), n=len(days) // 7)
    return Text.assemble((weeks, "muted"), (f"  ✓ {good}", "good"), (f"  ✗ {bad}", "bad" if bad else "muted"))


def _chart(days: Sequence[Day], day_width: int, height: int) -> list[Text]:
    if not days:
        return [Text()] * (height + 1)
    lines = []
    for number, line in enumerate(bars([day.episodes for day in days], height), 1):
        marks = (("·", "faint") if bar == " " and number == height else (bar, "target") for bar in line)
        lines.append(Text(" " * (day_width - 1)).join(Text.assemble(mark) for mark in marks))
    first, last = (cell(b.month_and_day(day.date), "muted") for day in (days[0], days[-1]))
    return [*lines, spread(first, last, lines[0].cell_len)]


def error_page(known: KnownFix) -> b.DetailPage:
    fix = known.fix
    remedy = {
        "edited": tr("Adding this to {file}:", file=fix.file),
        "unsandboxed": tr("Running it outside the sandbox:"),
        "ran": tr("Running this first:"),
    }.get(fix.how, tr("Running this instead:"))
    fixed = [b.paragraph(remedy, "muted"), *b.verbatim(fix.remedy, "code")]
    blocks = [
        b.field(tr("Command"), words(fix.command, "code")),
        b.field(tr("Error"), words(fix.error, "bad")),
        *b.section(tr("What fixed it"), known.author),
        *(fixed if fix.how else [b.paragraph(tr("No fix was seen in any of these sessions."), "muted")]),
        *b.section(tr("Where it happened"), trn(known.sessions, "session")),
    ]
    for each in known.occurrences:
        place = Place("trajectories", each.project, each.episode, each.fix.step)
        blocks.append(b.link(each.fix.command, place, b.dotted([each.author, b.short_day(each.fix.time)])))
    return b.DetailPage(fix.error, blocks, text=fix.remedy or fix.error)
