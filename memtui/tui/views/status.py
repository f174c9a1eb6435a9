"""The tabs, the status bar and the set-up hint."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from memtui.dream import schedule
from memtui.errors import MemtuiError, Problem
from memtui.i18n import tr, trn
from memtui.memory import Memory
from memtui.tui.context import PANE_TITLES, PANES, PaneName
from memtui.tui.drawing import cell
from memtui.tui.views.blocks import dotted
from memtui.tui.widgets.bars import BarItem, key_item

if TYPE_CHECKING:
    from memtui.notes.types import Budget

Ends = tuple[list[BarItem], list[BarItem]]


class Status(NamedTuple):
    waiting: int
    unreviewed: int
    budget: Budget | None
    last_dream: date | None
    problems: tuple[Problem, ...]
    unconnected: bool
    unscheduled: bool


def gather(memory: Memory, *, demo: bool) -> Status:
    # These are kept out of the first screen.
    from memtui.agents.install import is_connected
    from memtui.queue.checkouts import count_waiting

    each = memory.each()
    index = memory.notes.index()
    hinting = not demo and not memory.read_only and not memory.preference(_hint_key(memory))
    return Status(
        waiting=count_waiting([one.queue for one in each]),
        unreviewed=sum(len(one.notes.unreviewed()) for one in each),
        budget=index.budget if index.exists else None,
        last_dream=max((entry.date for one in each for entry in one.diary.entries(1)), default=None),
        problems=(*memory.config_problems, *(problem for one in each for problem in one.notes.problems())),
        unconnected=hinting and memory.project.kind == "claude" and not is_connected(memory),
        unscheduled=hinting and not _is_scheduled(),
    )


def _is_scheduled() -> bool:
    try:
        return schedule.installed() is not None
    except MemtuiError:  # pressing the hint's key shows why
        return False


def dismiss_hint(memory: Memory) -> None:
    memory.set_preference(_hint_key(memory), True)


def _hint_key(memory: Memory) -> str:
    return f"hint dismissed in {memory.project.key}"  # not shown


def tabs(showing: PaneName, status: Status | None, *, demo: bool) -> Ends:
    parts = []
    for number, name in enumerate(PANES):
        count = status.waiting + status.unreviewed if status and name == "queue" else 0
        label = tr(PANE_TITLES[name]) + f" ({count})" * bool(count)
        if name == showing:
            text = Text.assemble((f"[{number} {label}]", "tab"))
        else:
            text = Text.assemble((f" {number}", "key"), f" {label} ")
        parts.append(BarItem(text, f"pane({name!r})"))
    return parts, [BarItem(Text.assemble((tr("memtui demo") if demo else "memtui", "muted"), " "))]


def bar(memory: Memory, status: Status | None, doing: str, sync_problems: int) -> Ends:
    name = tr("all projects") if memory.everything else memory.project.name
    left = [BarItem(cell(dotted([name, tr("read-only") * memory.read_only]), "bold"), "projects")]
    right = [BarItem(cell(doing, "muted"))] if doing else []
    if status is None:
        return left, right
    waiting = dotted(
        [tr("{n} waiting", n=status.waiting), status.unreviewed and tr("{n} changed", n=status.unreviewed)]
    )
    left.append(
        BarItem(cell(waiting, "warn" if status.waiting or status.unreviewed else "muted"), "pane('queue')")
    )
    if status.budget:
        from memtui.tui.views.notes import budget_gauge  # kept out of the first screen

        left.append(
            BarItem(
                Text.assemble((tr("index"), "muted"), " ", budget_gauge(status.budget, 5)), "pane('notes')"
            )
        )
    left.append(BarItem(cell(_dreamed(status.last_dream), "muted"), "pane('diary')"))
    if problems := len(status.problems) + sync_problems:
        right.append(BarItem(cell(f"! {trn(problems, 'problem')} (P)", "warn"), "problems"))
    return left, right


def _dreamed(day: date | None) -> str:
    if day is None:
        return tr("no dream yet")
    return {0: tr("dreamed today"), 1: tr("dreamed yesterday")}.get(
        (date.today() - day).days, tr("dreamed {day}", day=day)
    )


def hint(status: Status | None) -> Ends:
    parts = []
    if status and status.unconnected:
        parts.append(_offer(tr("No agent connected:"), key_item("i", tr("connect"), "connect")))
    if status and status.unscheduled:
        parts.append(_offer(tr("No nightly dream:"), key_item("O", tr("schedule"), "schedule")))
    return parts, [key_item("full_stop", tr("hide"), "dismiss_hint")] if parts else []


def _offer(lack: str, remedy: BarItem) -> BarItem:
    return BarItem(Text.assemble((lack, "warn"), " ", remedy.text), remedy.action)
