"""What the Today and Trajectories panes share: the keys that lead back into a session."""

from __future__ import annotations

import time
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from memtui.errors import explain
from memtui.i18n import localized, tr
from memtui.trajectories.sessions import Session
from memtui.trajectories.types import Episode
from memtui.tui.jobs import CHANGES, flow
from memtui.tui.keys import key
from memtui.tui.panes.listing import ListPane

if TYPE_CHECKING:
    from memtui.desk.resume import Reopening

RESUME_KEYS = [
    key("R", "resume", "resume", "Reopen the session in its own agent and folder", show=True),
    key("c", "left_off", "copy summary", "Copy where the session left off, for any other agent", show=True),
]


class ResumingPane(ListPane):
    @property
    def work(self) -> Session | Episode | None:
        """The current row's session or episode, if it is one."""
        item = self.list.item
        return item if isinstance(item, Session | Episode) else None

    def applies(self, action: str) -> bool:
        if action in ("resume", "left_off"):
            return self.work is not None and self.focused is not self.filter
        return super().applies(action)

    async def _session(self) -> Session:
        work = self.work
        assert work is not None
        return await self.jobs.run("raw", self.memory.trajectories.session, work.id, work.project)

    @flow
    async def action_left_off(self) -> None:
        from memtui.desk.left_off import briefing, left_off  # kept out of the first screen

        session, library = await self._session(), self.memory.trajectories
        text = await self.jobs.run("raw", lambda: briefing(session, left_off(library, session, time.time())))
        self.copy(text, tr("where it left off"))

    @flow
    async def action_resume(self) -> None:
        from memtui.desk import resume  # kept out of the first screen

        session, memory = await self._session(), self.memory
        try:
            reopening = await self.jobs.run("raw", resume.plan, memory, session)
            if self.context.demo_tasks:
                self.context.say(tr("Outside the demo, this runs: {line}", line=" ".join(reopening.command)))
                return
            await self.jobs.run("raw", reopening.program)
        except resume.CannotResume as error:
            message = tr("Cannot resume: {why}. Press c to copy where it left off.", why=localized(error))
            self.context.say(message, warn=True)
            return
        restored = await self.jobs.run(CHANGES, resume.put_back, memory, reopening)
        if failure := self._run(reopening):
            self.context.say(failure, warn=True)
        else:
            await self.app.run_action("sync", self.context.screen)
        if restored:
            self.context.say(tr("Its deleted log was put back from the archive."), warn=True)

    def _run(self, reopening: Reopening) -> str:
        """Wait for the agent on the UI thread, which must not draw meanwhile. Returns what went wrong."""
        with ExitStack() as stack:
            with suppress(SuspendNotSupported):
                stack.enter_context(self.app.suspend())
            try:
                code = reopening.run()
            except Exception as error:  # raising would leave the app suspended
                return localized(explain(error))
        if not code:
            return ""
        return tr(
            "{client} exited with code {code}. To see why, run: memtui resume {id}",
            client=reopening.client,
            code=code,
            id=reopening.session.id,
        )
