"""Sessions: their rows, with their episodes below them, and their pages."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from memtui.i18n import later, tr, trn
from memtui.text.dates import local_minute
from memtui.trajectories.agents import short_name
from memtui.trajectories.sessions import Session
from memtui.trajectories.types import Episode
from memtui.tui.context import Place
from memtui.tui.drawing import cell
from memtui.tui.views import blocks as b
from memtui.tui.widgets.rows import Row, heading
from memtui.tui.widgets.viewer import TextBlock

if TYPE_CHECKING:
    from memtui.desk.left_off import LeftOff

Width = Callable[[], int]  # of the list, at the time of drawing

UNFINISHED = {
    "failing": later("a check was failing"),
    "stopped": later("you stopped it"),
    "running": later("it may still be running"),
    "cut short": later("its log ends mid-task"),  # not shown
    "to do": later("it left things to do"),  # not shown
}
_BRANCH_FROM = 70  # columns
_ROW_MARGINS = 5
_WIDEST_SECONDS, _WIDEST_DAY = 9_000, date(2000, 12, 28)
_REPLY_LINES = 14
_MOST_FILES = 4


def place_of(session: Session) -> Place:
    """A session of one episode shares that episode's row."""
    only = session.asked[0] if len(session.asked) == 1 else session
    return Place("trajectories", only.project, only.id)


def duration(seconds: int) -> str:
    minutes = max(round(seconds / 60), 1)
    return tr("{n}m", n=minutes) if minutes < 100 else tr("{n}h", n=f"{minutes / 60:.1f}")


def session_rows(sessions: Sequence[Session], width: Width) -> list[Row]:
    """Programs' own episodes come last, since they can outnumber the rest. Only a session's row has words."""
    rows = []
    for session in sessions:
        asked = session.asked
        if asked:
            item = asked[0] if len(asked) == 1 else session
            rows.append(Row((item.project, item.id), item, partial(_whole, session, width), session.id))
        if len(asked) > 1:
            rows += [
                Row((one.project, one.id), one, _last if one is asked[-1] else _episode) for one in asked
            ]
    automated = [one for session in sessions for one in reversed(session.episodes) if one.automated]
    if automated:
        rows.append(heading(tr("Started by programs"), len(automated)))
    return rows + [Row((one.project, one.id), one, _automated) for one in automated]


def searchable(sessions: Iterable[Session]) -> Iterator[Row]:
    """A row for each episode, whose words include its session's title and branch."""
    for session in sessions:
        for one in session.episodes:
            facts = f"{one.author} {one.agent} {one.outcome.result} {local_minute(one.time)}"
            words = f"{session.title} {session.branch} {one.title} {one.task} {facts}"
            yield Row((one.project, one.id), one, _episode, words)


def under_their_sessions(rows: Sequence[Row], episodes: Container[object]) -> list[Row]:
    """The rows of the episodes with these keys, and of the sessions that hold them."""

    def is_kept(row: Row) -> bool:
        if isinstance(row.item, Session):
            return any((one.project, one.id) in episodes for one in row.item.asked)
        return row.key is None or row.key in episodes

    kept = [*filter(is_kept, rows)]
    return kept[:-1] if kept and kept[-1].key is None else kept


def _whole(session: Session, width: Width, _: object) -> tuple[Text, Text]:
    return session_line(session, width())


def session_line(session: Session, width: int, unfinished: str = "") -> tuple[Text, Text]:
    symbol = Text.assemble(("◐", "warn")) if unfinished else b.outcome_symbol(session.outcome)
    title = cell(session.title or tr("(no request)"))
    aside = cell(tr("unfinished"), "warn") if unfinished else Text()
    if not unfinished and width >= _BRANCH_FROM:
        is_long = cell_len(session.branch) > width // 5  # its end then says more than `feature/`
        aside = cell(session.branch.rpartition("/")[2] if is_long else session.branch, "code")
        aside.truncate(width // 5, overflow="ellipsis")
    took = duration(session.seconds) if session.seconds else ""
    took = _right(took, duration(_WIDEST_SECONDS))
    day = _right(b.short_day(session.last_time), b.month_and_day(_WIDEST_DAY))
    facts = f"{short_name(session.agent):>6} {took} {day}"
    if session.author:
        aside = b.author(session.author)
    left = Text.assemble(symbol, " ", title)
    right = Text.assemble(" ", aside, " " * bool(aside), (facts, "muted"))
    left.truncate(max(width - right.cell_len - _ROW_MARGINS, 1), overflow="ellipsis")
    return left, right


def _right(text: str, widest: str) -> str:
    return " " * (cell_len(widest) - cell_len(text)) + text


def _episode(episode: Episode, twig: str = "├") -> tuple[Text, Text]:
    title = cell(("↳ " if episode.delegated else "") + (episode.title or tr("(no request)")), "muted")
    return Text.assemble((f"{twig} ", "faint"), b.outcome_symbol(episode.outcome), " ", title), Text()


_last = partial(_episode, twig="└")


def _automated(episode: Episode) -> tuple[Text, Text]:
    when = f"{short_name(episode.agent)} {b.short_day(episode.time)}"
    return cell(f"· {episode.title}", "muted"), cell(when, "muted")


def session_field(session: Session, episode: Episode) -> TextBlock:
    """For an episode's page."""
    title = session.title if session.title != episode.title else ""
    return b.field(tr("Session"), b.dotted([title, session.branch, duration(session.seconds)]))


def origin_fields(work: Session | Episode) -> list[TextBlock]:
    """Whose it is, if it came from the team."""
    return [b.field(tr("By"), work.author or tr("you, on another machine"))] * bool(work.machine)


def session_page(session: Session, project: str, left: LeftOff | None) -> b.DetailPage:
    """Without `left`, only what the session's row already holds."""
    outcome = b.outcome_words(session.outcome)
    if left and left.unfinished:
        is_theirs = session.author and left.unfinished == "stopped"
        why = tr("{name} stopped it", name=session.author) if is_theirs else tr(UNFINISHED[left.unfinished])
        outcome = Text.assemble((f"◐ {tr('unfinished')}", "warn"), "  ", why)
    blocks = [
        b.field(tr("Outcome"), outcome),
        *origin_fields(session),
        b.field(tr("When"), b.dotted([local_minute(session.time), session.agent, duration(session.seconds)])),
        *[b.field(tr("Branch"), session.branch)] * bool(session.branch),
    ]
    if left and left.files:
        more = len(left.files) - _MOST_FILES
        names = ", ".join(file.rpartition("/")[2] for file in left.files[:_MOST_FILES])
        blocks.append(b.field(tr("Edited"), names + f" +{more}" * (more > 0)))
    if left:
        blocks += _ending(left, session.author)
    blocks += b.section(tr("Episodes"), str(len(session.asked)))
    for episode in session.asked:
        title = cell(("↳ " if episode.delegated else "") + episode.title, "target")
        lead = Text.assemble(b.outcome_symbol(episode.outcome), " ")
        place = Place("trajectories", episode.project, episode.id, 1)
        blocks.append(TextBlock(title, place, lead, cell(trn(episode.steps, "step"), "muted")))
    return b.DetailPage(session.title, blocks, b.dotted([project, session.id]), session.title)


def _ending(left: LeftOff, author: str) -> list[TextBlock]:
    from memtui.tui.views.markdown import markdown  # kept out of the first screen

    blocks = [*b.section(tr("Where it left off")), b.paragraph(author or tr("you"), "human")]
    blocks.append(TextBlock(cell(left.request), lead=Text("  ")))
    if left.reply:
        blocks.append(b.paragraph(tr("agent"), "key"))
        said = markdown(left.reply, limit=_REPLY_LINES)
        said += [b.paragraph("…", "muted")] * (left.reply.count("\n") >= _REPLY_LINES)
        blocks += [block._replace(lead=Text.assemble("  ", block.lead or ""), at=0) for block in said]
    return blocks
