"""Sessions: their rows, with their episodes below them, and their pages."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from memtui.i18n import later, tr, trn
from memtui.text.dates import local_minute
from memtui.trajectories.sessions import Session
from memtui.trajectories.types import Episode
from memtui.tui.context import Place
from memtui.tui.drawing import cell
from memtui.tui.views import blocks as b
from memtui.tui.widgets.rows import Row
from memtui.tui.widgets.viewer import TextBlock

if TYPE_CHECKING:
    from memtui.desk.left_off import LeftOff

Width = Callable[[], int]  # of the list, at the time of drawing

AGENTS = {"claude-code": "claude", "codex": "codex", "openclaw": "openclaw", "generic": "generic"}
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
_MOST_FILES = 6


def place_of(session: Session) -> Place:
    """A session of one episode shares that episode's row."""
    only = session.episodes[0] if len(session.episodes) == 1 else session
    return Place("trajectories", only.project, only.id)


def duration(seconds: int) -> str:
    minutes = max(round(seconds / 60), 1)
    return tr("{n}m", n=minutes) if minutes < 100 else tr("{n}h", n=f"{minutes / 60:.1f}")


def session_rows(sessions: Iterable[Session], width: Width) -> list[Row]:
    """Only episodes have words, and those include their session's."""
    rows = []
    for session in sessions:
        whole, alone = partial(_whole, session, width), len(session.episodes) == 1
        if not alone:
            rows.append(Row((session.project, session.id), session, whole))
        for episode in session.episodes:
            named = f"{session.title} {session.branch} {episode.title} {episode.task}"
            words = f"{named} {episode.agent} {episode.outcome.result} {local_minute(episode.time)}"
            draw = whole if alone else _last if episode is session.episodes[-1] else _episode
            rows.append(Row((episode.project, episode.id), episode, draw, words))
    return rows


def under_their_sessions(rows: Sequence[Row], episodes: Container[object]) -> list[Row]:
    """The rows of the episodes with these keys, and of the sessions that hold them."""

    def is_kept(item: Session | Episode) -> bool:
        held = item.episodes if isinstance(item, Session) else (item,)
        return any((episode.project, episode.id) in episodes for episode in held)

    return [row for row in rows if is_kept(row.item)]


def _whole(session: Session, width: Width, _: object) -> tuple[Text, Text]:
    return session_line(session, width())


def session_line(session: Session, width: int, unfinished: str = "") -> tuple[Text, Text]:
    symbol = Text.assemble(("◐", "warn")) if unfinished else b.outcome_symbol(session.outcome)
    title = cell(session.title or tr("(no request)"), "muted" if session.automated else "")
    aside = cell(tr("unfinished"), "warn") if unfinished else Text()
    if not unfinished and width >= _BRANCH_FROM:
        aside = cell(session.branch, "code")
        aside.truncate(width // 5, overflow="ellipsis")
    took = duration(session.seconds) if session.seconds else ""
    took = _right(took, duration(_WIDEST_SECONDS))
    day = _right(b.short_day(session.last_time), b.month_and_day(_WIDEST_DAY))
    facts = f"{AGENTS.get(session.agent, session.agent):>6} {took} {day}"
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


def session_field(session: Session, episode: Episode) -> TextBlock:
    """For an episode's page."""
    title = session.title if session.title != episode.title else ""
    return b.field(tr("Session"), b.dotted([title, session.branch, duration(session.seconds)]))


def session_page(session: Session, project: str, left: LeftOff | None) -> b.DetailPage:
    """Without `left`, only what the session's row already holds."""
    outcome = b.outcome_words(session.outcome)
    if left and left.unfinished:
        outcome = Text.assemble((f"◐ {tr('unfinished')}", "warn"), "  ", tr(UNFINISHED[left.unfinished]))
    blocks = [
        b.field(tr("Outcome"), outcome),
        b.field(tr("When"), b.dotted([local_minute(session.time), session.agent, duration(session.seconds)])),
        *[b.field(tr("Branch"), session.branch)] * bool(session.branch),
    ]
    if left and left.files:
        more = len(left.files) - _MOST_FILES
        blocks.append(b.field(tr("Edited"), ", ".join(left.files[:_MOST_FILES]) + f" +{more}" * (more > 0)))
    if left:
        blocks += _ending(left)
    blocks += b.section(tr("Episodes"), str(len(session.episodes)))
    for episode in session.episodes:
        title = cell(("↳ " if episode.delegated else "") + episode.title, "target")
        lead = Text.assemble(b.outcome_symbol(episode.outcome), " ")
        place = Place("trajectories", episode.project, episode.id, 1)
        blocks.append(TextBlock(title, place, lead, cell(trn(episode.steps, "step"), "muted")))
    return b.DetailPage(session.title, blocks, b.dotted([project, session.id]), session.title)


def _ending(left: LeftOff) -> list[TextBlock]:
    from memtui.tui.views.markdown import markdown  # kept out of the first screen

    blocks = [*b.section(tr("Where it left off")), b.paragraph(tr("you"), "human")]
    blocks.append(TextBlock(cell(left.request), lead=Text("  ")))
    if left.reply:
        blocks.append(b.paragraph(tr("agent"), "key"))
        said = markdown(left.reply, limit=_REPLY_LINES)
        said += [b.paragraph("…", "muted")] * (left.reply.count("\n") >= _REPLY_LINES)
        blocks += [block._replace(lead=Text.assemble("  ", block.lead or ""), at=0) for block in said]
    return blocks
