"""Pane 2: every session and its episodes, step by step."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import ClassVar, NamedTuple

from textual.binding import BindingType

from memtui.desk.left_off import left_off
from memtui.i18n import later, tr
from memtui.memory import Memory
from memtui.text.sanitize import one_line
from memtui.text.terms import fold
from memtui.trajectories.agents import AGENTS
from memtui.trajectories.sessions import Session
from memtui.trajectories.types import Episode, Step
from memtui.tui.context import AppContext, Place
from memtui.tui.editors import Editor, until_saved
from memtui.tui.jobs import CHANGES, flow
from memtui.tui.keys import key
from memtui.tui.panes.resuming import RESUME_KEYS, ResumingPane
from memtui.tui.views import blocks as b
from memtui.tui.views.blocks import highlighted
from memtui.tui.views.sessions import searchable, session_page, session_rows, under_their_sessions
from memtui.tui.views.steps import CHAPTER, ChapterLink, episode_blocks
from memtui.tui.widgets.dialogs import Ask, Pick, View, options
from memtui.tui.widgets.rows import Row
from memtui.tui.widgets.viewer import TextBlock, TextViewer

FIRST_SESSIONS = 60
OUTCOME_CHOICES = [
    ("success", later("✓ success"), ""),
    ("failure", later("✗ failure"), ""),
    ("unknown", later("· unknown"), ""),
    ("judge", later("take my mark back"), later("the judge decides")),
]

EpisodeFilter = Callable[[Episode], bool]


def _within(days: int) -> EpisodeFilter:
    return lambda episode: (episode.time or 0) >= time.time() - days * 86_400


def _ended(result: str) -> EpisodeFilter:
    return lambda episode: episode.outcome.result == result


def _by(agent: str) -> EpisodeFilter:
    return lambda episode: episode.agent == agent


# One choice from each group applies at a time.
FILTERS: dict[str, dict[str, EpisodeFilter]] = {
    later("outcome"): {
        result: _ended(result) for result in (later("success"), later("failure"), later("unknown"))
    },
    later("agent"): {agent.short: _by(name) for name, agent in AGENTS.items()},
    later("date"): {
        later("last 24 hours"): _within(1),
        later("last 7 days"): _within(7),
        later("last 30 days"): _within(30),
    },
    later("author"): {
        later("mine"): lambda one: not one.author,
        later("teammates'"): lambda one: bool(one.author),
    },
}


class LoadedSteps(NamedTuple):
    steps: Sequence[Step]  # parsed on demand, so going through all of them is for a worker
    has_errors: bool
    session: Session


class TrajectoriesPane(ResumingPane):
    NAME = "trajectories"
    ABOUT = later(
        "Your agents' sessions, cut into episodes: one task each, with the outcome that the judge gave it."
    )
    NEEDS_NO_ROW = ("filter_by",)
    WRITES = ("outcome", "propose")
    BINDINGS: ClassVar[list[BindingType]] = [
        key("x", "next_error", "next error", "Jump to the next error or correction", show=True),
        *RESUME_KEYS,
        key("slash", "find", "find", "Find words inside the episode (from the page)", show=True),
        key("slash", "filter", "filter", "Filter the list", show=True),
        key("n", "next_match", "next", "Jump to the next match", show=True),
        key("f", "filter_by", "filter by", "Filter by outcome, agent or date", show=True),
        key("o", "subagent", "subagent", "Open the subagent that the step started", show=True),
        key("r", "raw", "raw", "Show the step's raw record", show=True),
        key("a", "propose", "propose", "Turn the step into a proposal", show=True),
        key("m", "outcome", "outcome", "Mark the episode's outcome", show=True),
        key("E", "unfold_all", "unfold all", "Unfold or fold every step"),
    ]

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.searchable: Callable[[], list[Row]] = list  # built at the first filter, and then kept
        self.filters: dict[str, str] = {}
        self.unfolded: dict[str, set[int]] = {}
        self.bookmarks: dict[str, int] = {}  # for each episode, a step in the chapter that is open
        self.finding = ""

    @property
    def heading(self) -> str:
        return b.dotted([tr("Sessions"), *map(tr, self.filters.values())])

    @property
    def steps(self) -> Sequence[Step]:
        """The steps of the current episode, once its page has loaded."""
        return self.page.data.steps if self.page_is_current and self.page.data else ()

    @property
    def step(self) -> Step | None:
        number = self.viewer.position if self.viewer.selected is not None else 0
        return self.steps[number - 1] if 0 < number <= len(self.steps) else None

    def gather_first(self, memory: Memory) -> list[Row]:
        return self._rows(memory.trajectories.sessions(FIRST_SESSIONS))

    def gather(self, memory: Memory) -> list[Row]:
        return self._rows(memory.trajectories.sessions())

    def _rows(self, sessions: list[Session]) -> list[Row]:
        self.searchable = cache(lambda: list(searchable(sessions)))
        return session_rows(sessions, lambda: self.list.size.width)

    def narrowed(self, rows: Sequence[Row]) -> Sequence[Row]:
        if not self.filters and not self.filter.value:
            return rows
        episodes = self.searchable()
        for group, choice in list(self.filters.items()):
            episodes = [row for row in episodes if FILTERS[group][choice](row.item)]
        return under_their_sessions(rows, {row.key for row in super().narrowed(episodes)})

    def widen(self) -> None:
        super().widen()
        self.filters.clear()

    def locate(self, memory: Memory, place: Place) -> Place:
        if any(row.key == place[1:3] and isinstance(row.item, Session) for row in self.rows):
            return place
        episode = memory.trajectories.episode(place.id, place.project)
        if place.id != episode.id:
            ids = [step.id_in(episode.trajectory) for step in memory.trajectories.steps(episode)]
            place = place._replace(at=ids.index(place.id) + 1 if place.id in ids else 0)
        self.unfolded.setdefault(episode.id, set()).add(place.at)
        self.bookmarks[episode.id] = place.at
        return place._replace(id=episode.id, project=episode.project)

    def describe(self, memory: Memory, item: Session | Episode) -> b.DetailPage:
        if isinstance(item, Session):
            return session_page(item, memory.project.name, left_off(memory.trajectories, item, time.time()))
        session = memory.trajectories.session(item.id, item.project)
        steps = memory.trajectories.lazy_steps(item)
        has_errors = bool(item.errors) or any(map(_is_error_or_correction, steps[:CHAPTER]))
        blocks = episode_blocks(
            item, session, steps, self.unfolded.get(item.id, ()), self.bookmarks.get(item.id, 1)
        )
        where = b.dotted([memory.project.name, item.id])
        return b.DetailPage(
            item.title or tr("(no request)"),
            blocks,
            where,
            item.task,
            LoadedSteps(steps, has_errors, session),
        )

    def when_empty(self, memory: Memory) -> list[TextBlock]:
        return b.advice(
            tr("No trajectories in any project yet.")
            if memory.everything
            else tr("No trajectories in {name} yet.", name=memory.project.name),
            tr("Logs appear here once an agent has worked in it."),
            ("p", tr("switch to another project, or to all of them")),
            ("ctrl+r", tr("sync again")),
            ("ctrl+t", tr("open the demo")),
            b.looked_in(memory.importer.looked_in()),
        )

    def applies(self, action: str) -> bool:
        reading = self.focused is self.viewer
        if action in ("raw", "propose"):
            return reading and self.step is not None and not (action == "raw" and self.list.item.machine)
        if action == "subagent":
            return reading and self.step is not None and bool(self.step.subagent)
        if action in ("find", "next_match"):
            return reading and bool(self.steps) and (action == "find" or bool(self.finding))
        if action == "next_error":
            return bool(self.steps) and self.page.data.has_errors
        if action in ("outcome", "unfold_all"):
            return isinstance(self.list.item, Episode)
        if action in ("filter", "filter_by"):
            return bool(self.rows) and not reading
        return super().applies(action)

    @property
    def can_go_back(self) -> bool:
        return bool(self.filters) or super().can_go_back

    def close(self) -> bool:
        if self.focused is self.viewer and self.finding:
            self.highlight("")
            self._redraw()
        elif self.filters and self.focused is not self.viewer and self.filter.disabled:
            self.widen()
            self.narrow()
        else:
            return super().close()
        return True

    def highlight(self, query: str) -> None:
        self.finding = ""
        super().highlight(query)

    async def on_text_viewer_opened(self, event: TextViewer.Opened) -> None:
        if isinstance(event.target, ChapterLink):
            self._redraw(event.target.step)
        elif isinstance(event.target, int) and self.steps:
            self._unfolded().symmetric_difference_update({event.target})
            self._redraw()

    def _unfolded(self) -> set[int]:
        return self.unfolded.setdefault(self.list.item.id, set())

    def _redraw(self, at: int = 0) -> None:
        if self.steps:
            episode = self.list.item
            self.bookmarks[episode.id] = at or self.bookmarks.get(episode.id, 1)
            blocks = episode_blocks(
                episode, self.page.data.session, self.steps, self._unfolded(), self.bookmarks[episode.id]
            )
            self.viewer.show(blocks, keep_place=True, at=at)

    async def _jump(self, wanted: Callable[[Step], bool], if_none: str) -> None:
        """Unfold and select the next step that is wanted, going round at the end."""
        here, steps, episode = self.viewer.position if self.step else 0, self.steps, self.page_key
        numbers = await self.jobs.run("raw", lambda: [n for n, step in enumerate(steps, 1) if wanted(step)])
        if not numbers:
            self.context.say(if_none, warn=True)
        elif self.page_is_current and self.page_key == episode:
            number = next((number for number in numbers if number > here), numbers[0])
            self._unfolded().add(number)
            self.take_focus(self.viewer)
            self._redraw(number)

    async def _next_match(self) -> None:
        words = fold(self.finding)
        await self._jump(
            lambda step: words in fold(f"{step.text}\n{step.output}\n{step.diff}"),
            tr("“{finding}” is not in this episode.", finding=self.finding),
        )

    @flow
    async def action_next_error(self) -> None:
        await self._jump(_is_error_or_correction, tr("This episode has no error or correction."))

    @flow
    async def action_next_match(self) -> None:
        await self._next_match()

    @flow
    async def action_find(self) -> None:
        if words := await Ask(tr("Find in this episode"), self.finding).ask(self.app):
            self.highlight(words)
            self.finding = words
            await self._next_match()

    def action_unfold_all(self) -> None:
        every = set(range(1, len(self.steps) + 1))
        self.unfolded[self.list.item.id] = set() if self._unfolded() >= every else every
        self._redraw(self.viewer.position)

    @flow
    async def action_filter_by(self) -> None:
        active = self.filters.items()
        choices = [
            (
                (group, choice),
                f"{tr(group)}: {tr(choice)}",
                tr("on; choose to drop") * ((group, choice) in active),
            )
            for group, tests in FILTERS.items()
            for choice in tests
            if group != "author" or any(row.item and row.item.author for row in self.rows)
        ]
        if picked := await Pick(tr("Filter episodes"), options(choices)).ask(self.app):
            group, choice = picked
            if self.filters.pop(group, None) != choice:
                self.filters[group] = choice
            self.narrow(from_top=True)

    @flow
    async def action_raw(self) -> None:
        episode, step = self.list.item, self.step
        if step:
            raw = await self.jobs.run("raw", self.memory.trajectories.raw, episode, step)
            lines = [TextBlock(partial(highlighted, line, "json")) for line in raw.split("\n")]
            await View(tr("Raw record, line {line}, secrets redacted", line=step.line), lines).ask(self.app)

    @flow
    async def action_subagent(self) -> None:
        project, step, library = self.project, self.step, self.memory.trajectories
        if step:
            found = await self.jobs.run(
                "raw", lambda: library.episodes(library.trajectory(step.subagent, project))
            )
            if found:
                await self.context.go(Place("trajectories", project, found[0].id, 1))
            else:
                self.context.say(tr("That subagent's log holds no steps."), warn=True)

    @flow
    async def action_outcome(self) -> None:
        episode = self.list.item
        if choice := await Pick(
            tr("Mark the outcome"),
            options((one, tr(label), tr(detail)) for one, label, detail in OUTCOME_CHOICES),
        ).ask(self.app):
            result = None if choice == "judge" else choice
            mark = self.memory.trajectories.mark
            now = await self.jobs.run(CHANGES, mark, episode.id, result, project=episode.project)
            self.context.say(
                tr(
                    "The outcome is now {result}. Press m to change it or take it back.",
                    result=tr(now.outcome.result),
                )
            )
            self.context.reload()

    @flow
    async def action_propose(self) -> None:
        episode, step, number = self.list.item, self.step, self.viewer.position
        memory = self.memory

        def propose(text: str) -> None:
            own = memory.at(memory.scope.in_use(episode.project))
            own.queue.propose(text, by="human", episode=episode.id, step=number)

        async def save(text: str) -> None:
            await self.jobs.run(CHANGES, propose, text)
            self.context.say(tr("Added to the queue. Press 4 to approve or reject it."))
            self.context.reload()

        editor = partial(Editor, tr("Word the lesson; it will wait in the queue"), short=True)
        if text := await editor(one_line(step.text, 400) if step else "").ask(self.app):
            await until_saved(self.context, text, save, partial(editor, unsaved=True))

    def action_copy(self) -> None:
        step = self.step if self.focused is self.viewer else None
        self.copy(step.text if step else self.page.text, tr("the step") if step else tr("the task"))


def _is_error_or_correction(step: Step) -> bool:
    return step.error or step.correction or step.kind == "interruption"
