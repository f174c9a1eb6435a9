"""The three moments at which an agent is given something, as the Curate pane names and explains them."""

from __future__ import annotations

from typing import NamedTuple

from textual.content import Content

from memtui.i18n import later, tr
from memtui.store.handovers import HandoverMoment
from memtui.tui.views import blocks as b


class MomentLabels(NamedTuple):
    name: str
    placeholder: str
    title: str  # of its payload


MOMENTS: dict[HandoverMoment, MomentLabels] = {
    "task": MomentLabels(later("Task"), later("What should the agent do?"), later("Payload")),
    "start": MomentLabels(
        later("Session start"), later("Nothing to type: the brief comes before any task."), later("Brief")
    ),
    "failure": MomentLabels(later("Failed command"), later("Type or paste the error"), later("Known fix")),
}
NO_BRIEF = later("A session that starts now gets no brief.")


def next_moment(moment: HandoverMoment) -> HandoverMoment:
    order = list(MOMENTS)
    return order[(order.index(moment) + 1) % len(order)]


def moment_tabs(current: HandoverMoment) -> Content:
    """Brackets mark the current one, so that it shows without colour too."""
    return Content(" · ").join(
        Content.styled(f"[{tr(labels.name)}]", "bold")
        if moment == current
        else Content.styled(tr(labels.name), "dim")
        for moment, labels in MOMENTS.items()
    )


def empty_page(moment: HandoverMoment, typed: str) -> b.DetailPage:
    """What the pane says in place of a payload."""
    switch = ("ctrl+n", tr("switch between a task, a session's start and a failed command"))
    if moment == "task":
        advice = b.advice(
            tr("Type a task to see the payload that an agent would get."),
            tr(
                "memtui retrieves three past episodes or notes, and picks the steps that matter for this "
                "task. This is a preview: nothing is sent and nothing is logged."
            ),
            switch,
            ("esc", tr("leave the box, so that letters and digits are keys again")),
            ("enter", "on a line of the payload, open the step that it cites"),
        )
    elif moment == "start":
        advice = b.advice(
            tr(NO_BRIEF),
            tr(
                "Recent sessions show no checks, known traps or unfinished work beyond what the rules and "
                "the index say."
            ),
            switch,
        )
    else:
        advice = b.advice(
            tr("No fix is known for this error.")
            if typed
            else tr("Type or paste an error to see its known fix."),
            tr(
                "When a command fails with an error that an earlier session fixed, the agent is told how. "
                "Otherwise it is told nothing."
            ),
            switch,
        )
    return b.DetailPage(tr(MOMENTS[moment].title), advice)
