"""What panes, overlays and background work get from the main screen, and addresses inside the app."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from textual.app import App
from textual.notifications import SeverityLevel
from textual.screen import Screen

from memtui.i18n import later, localized, tr
from memtui.memory import Memory
from memtui.text.sanitize import plain
from memtui.tui.jobs import CHANGES, Jobs

PaneName = Literal["today", "notes", "trajectories", "curate", "queue", "diary"]
PANES: tuple[PaneName, ...] = ("today", "notes", "trajectories", "curate", "queue", "diary")
PANE_TITLES: dict[PaneName, str] = {
    "today": later("Today"),
    "notes": later("Notes"),
    "trajectories": later("Trajectories"),
    "curate": later("Curate"),
    "queue": later("Queue"),
    "diary": later("Diary"),
}


class Place(NamedTuple):
    """The target of a link, a citation or a search hit."""

    pane: PaneName
    project: str = ""
    id: str = ""  # of a note or file, an episode or step, a payload, a proposal or a diary entry
    at: int = 0  # the line of a file or the number of a step
    query: str = ""  # to highlight


@dataclass
class AppContext:
    """The open memory, the worker threads, and the main screen's callbacks."""

    memory: Memory
    jobs: Jobs
    demo_tasks: tuple[str, ...]  # empty outside the demo
    screen: Screen[None]
    reload: Callable[[], None]
    expect_rows: Callable[[], None]  # see `Pane.expect_rows`
    go: Callable[[Place], Awaitable[None]]
    show_pane: Callable[[PaneName], Awaitable[None]]
    changed_in: list[str] = field(default_factory=list)  # the project of each change, for undo under --all
    agreed: set[tuple[str, ...]] = field(default_factory=set)  # each use of a model, with its destination
    searched: tuple[str, ...] = ()  # the query and filters that led to the last hit opened

    @property
    def app(self) -> App[Any]:
        return self.jobs.app

    def say(self, message: str, *, warn: bool = False) -> None:
        """Show a toast. All but warnings replace earlier ones, so that quick keys do not fill the screen."""
        if not warn:
            self.app.clear_notifications()
        severity: SeverityLevel = "warning" if warn else "information"
        self.app.notify(plain(message), severity=severity, timeout=6, markup=False)

    async def change(self, project: str, make: Callable[[Memory], Any]) -> Any:
        """Make an undoable change, in the order asked for, and say what it did."""
        memory = self.memory

        def work() -> Any:
            change = make(memory.at(project))
            self.changed_in.append(project)
            return change

        try:
            change = await self.jobs.run(CHANGES, work)
            self.say(tr("Done: {summary}. Press u to undo.", summary=localized(change.summary)))
            return change
        finally:
            self.reload()
