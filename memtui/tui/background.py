"""Background work: sync, catch up on a missed dream, and reload files that change."""

from __future__ import annotations

import asyncio
import gc
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from memtui.errors import Busy, Problem
from memtui.i18n import later, localized, tr, trn
from memtui.memory import Memory
from memtui.tui.context import AppContext
from memtui.tui.jobs import Stopped

SYNC_EVERY = 300.0
_PROGRESS_EVERY = 0.2
_WATCHED_AT_MOST = 16
_NOTICES_AT_MOST = 3


class Background:
    def __init__(
        self,
        context: AppContext,
        redraw: Callable[[], None],
        show_notice: Callable[[], None],
        *,
        enabled: bool,
    ) -> None:
        self._redraw, self._show_notice = redraw, show_notice
        self.context, self.jobs, self.enabled = context, context.jobs, enabled
        self.doing = ""
        self.problems: list[Problem] = []
        self._syncing = False
        self._reported_at = 0.0
        self._team_problem = ""

    def start(self) -> None:
        if not gc.isenabled():  # the entry point held it off for the first screen
            gc.freeze()
            gc.enable()
        self.watch()
        if self.enabled and not self.context.memory.read_only:
            self.sync()
            self.context.screen.set_interval(SYNC_EVERY, self.sync)

    def sync(self, *, asked: bool = False) -> None:
        if not self._syncing:
            self._syncing = True
            self.jobs.start(partial(self._sync, asked))

    async def _sync(self, asked: bool) -> None:
        memory, run = self.context.memory, partial(self.jobs.run, "sync")
        try:
            if not self.context.demo_tasks and (await run(lambda: bool(memory.importer.first_run_notice()))):
                self._show_notice()
            self._show(tr("syncing"))
            report = await run(memory.sync, progress=self._progress(later("syncing {share:.0%}")))
            self.problems = list(dict.fromkeys([*self.problems, *report.problems, *report.notices]))
            if asked:
                self.context.say(localized(report.summary))
            self.context.reload()
            if memory.settings.meaning.enabled:
                await self._embed(memory)
            with_team = await self._sync_team(memory, asked)
            await self._catch_up(memory)
            done = later("synced {time}") if with_team else later("synced {time}, but not with the team")
            self._show(tr(done, time=time.strftime("%H:%M")))
            await run(lambda: memory.curator.judge_unknown())
        except Busy:
            self._show(tr("another memtui is syncing"))
        except Exception:
            self._show(tr("sync failed"))
            raise
        finally:
            self._syncing = False

    async def _sync_team(self, memory: Memory, asked: bool) -> bool:
        """Returns False if it failed. The reason is given once, or whenever the user asks for a sync."""
        progress = self._progress(later("syncing with the team {share:.0%}"))
        report = await self.jobs.run("sync", lambda: memory.team.sync_if_joined(progress))
        if report.problem and (asked or report.problem != self._team_problem):
            self.context.say(localized(report.problem), warn=True)
        self._team_problem = report.problem
        for notice in report.notices[:_NOTICES_AT_MOST]:
            self.context.say(localized(notice), warn=True)
        if report.changed_here:
            self.context.reload()
        return not report.problem

    async def _embed(self, memory: Memory) -> None:
        with suppress(Busy):
            await self.jobs.run("sync", memory.meaning.update, self._progress(later("embedding {share:.0%}")))
        if notice := await self.jobs.run("sync", memory.meaning.notice):
            self.context.say(localized(notice), warn=True)
        self.context.reload()

    async def _catch_up(self, memory: Memory) -> None:
        proposed = 0
        due = await self.jobs.run("sync", lambda: [one for one in memory.each() if one.diary.due()])
        for one in due:
            self._show(tr("dreaming {name}", name=one.project.name))
            with suppress(Busy):
                proposed += (await self.jobs.run("sync", one.dream)).proposed
            self.context.reload()
        if proposed:
            self.context.say(
                tr(
                    "Caught up on a missed dream: {proposals} in the queue (4).",
                    proposals=trn(proposed, "proposal"),
                )
            )

    def _progress(self, doing: str) -> Callable[[int, int], None]:
        return partial(self._report, asyncio.get_running_loop(), doing)

    def _report(self, loop: asyncio.AbstractEventLoop, doing: str, done: int, total: int) -> None:
        if self.jobs.stopping.is_set():
            raise Stopped
        if total and time.monotonic() - self._reported_at > _PROGRESS_EVERY:
            self._reported_at = time.monotonic()
            loop.call_soon_threadsafe(self._show, tr(doing, share=done / total))

    def _show(self, doing: str) -> None:
        self.doing = doing
        if not self.jobs.stopping.is_set():
            self._redraw()

    def watch(self) -> None:
        """Watch the folders of the open projects, in place of any that were watched before."""
        if self.enabled:
            self.jobs.start(self._watch, replacing="watch")

    async def _watch(self) -> None:
        loop, stop, changed = asyncio.get_running_loop(), threading.Event(), asyncio.Event()
        watched = await self.jobs.run("watch", self.context.memory.each)
        threads = [
            threading.Thread(
                target=_follow, args=(one, stop, partial(loop.call_soon_threadsafe, changed.set))
            )
            for one in watched[:_WATCHED_AT_MOST]
        ]
        try:
            for thread in threads:
                thread.start()
            while await changed.wait():
                changed.clear()
                self.context.reload()
        finally:
            stop.set()


def _follow(memory: Memory, stop: threading.Event, changed: Callable[[], object]) -> None:
    """Call `changed` whenever a note changes. Errors are ignored: panes read the files on each load."""
    with suppress(Exception):
        for _ in memory.notes.watch(stop):
            changed()
