"""Keep file, index and network work off the UI thread, and its failures away from the app."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from functools import partial, wraps
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from textual.app import App

from memtui.errors import explain
from memtui.i18n import localized
from memtui.text.sanitize import plain

Result = TypeVar("Result")
Flow = Callable[[], Awaitable[object]]

CHANGES = "changes"
QUIT_PATIENCE = 2.0
_WAITING = ("flows", "watch")
_action: ContextVar[object] = ContextVar("action", default=None)


class Stopped(Exception):
    """The app is closing. Raised from a callback, to end the work that called it."""


class Jobs:
    """Runs work on named threads. Work for the same thread runs in the order it was asked for."""

    def __init__(self, app: App[Any]) -> None:
        self.app = app
        self.stopping = threading.Event()
        self._running = 0
        self._threads: dict[str, WorkerThread] = {}
        self.holding_keys: set[object] = set()  # actions that may yet open a dialog for the next key

    async def run(self, thread: str, work: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
        if self.stopping.is_set():
            raise Stopped
        if thread not in self._threads:
            self._threads[thread] = WorkerThread(thread)
        call = partial(work, *args, **kwargs)
        self._running += 1
        try:
            result: Result = await asyncio.wrap_future(self._threads[thread].submit(call))
            return result
        finally:
            self._running -= 1

    def start(self, flow: Flow, *, replacing: str = "") -> None:
        """Run a flow in the background, cancelling any that was started under the same `replacing`."""

        async def guarded() -> None:
            try:
                await flow()
            except Exception as error:
                if not self.stopping.is_set():
                    self.report(error)

        work: Callable[[], Any] = guarded
        self.app.run_worker(work, group=replacing or "flows", exclusive=bool(replacing), exit_on_error=False)

    def start_action(self, flow: Flow) -> None:
        """Run a key's flow. Later keys wait until it ends, opens a dialog or calls `release_keys`."""
        self.holding_keys.add(action := object())

        async def holding() -> None:
            _action.set(action)
            try:
                await flow()
            finally:
                self.release_keys()

        self.start(holding)

    def release_keys(self) -> None:
        """Let later keys through. An action calls this before slow work, or once it needs no dialog."""
        self.holding_keys.discard(_action.get())

    def load(self, thread: str, work: Callable[[], Result], show: Callable[[Result], object]) -> None:
        """Run `work` and show its result, unless a later load on the same thread replaces it."""

        async def flow() -> None:
            show(await self.run(thread, work))

        self.start(flow, replacing=thread)

    @property
    def busy(self) -> bool:
        """Whether anything is still loading or changing. Waiting for a dialog or a file does not count."""
        return any(not worker.is_finished for worker in self.app.workers if worker.group not in _WAITING) or (
            self._running > 0
        )

    def report(self, error: Exception) -> None:
        self.app.notify(plain(localized(explain(error))), severity="error", timeout=10, markup=False)

    async def finish_changes(self) -> None:
        """Wait for changes that were already asked for."""
        await self.run(CHANGES, lambda: None)

    def close(self) -> None:
        """Wait for changes to finish. Other work is safe to cut short, and gets `QUIT_PATIENCE` seconds."""
        self.stopping.set()
        for name, worker in self._threads.items():
            worker.close(drop_waiting=name != CHANGES)
        deadline = time.monotonic() + QUIT_PATIENCE
        for name, worker in self._threads.items():
            worker.thread.join(None if name == CHANGES else max(deadline - time.monotonic(), 0))


async def wait_at_most(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)


class HasJobs(Protocol):
    jobs: Jobs


Owner = TypeVar("Owner", bound=HasJobs)
Arguments = ParamSpec("Arguments")


def flow(
    method: Callable[Concatenate[Owner, Arguments], Awaitable[None]],
) -> Callable[Concatenate[Owner, Arguments], Coroutine[None, None, None]]:
    """Let an action wait for work and for dialogs while the app goes on.

    It runs up to its first wait before the next key is read, so it sees the row that its key was meant for.
    """

    @wraps(method)
    async def action(owner: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        owner.jobs.start_action(partial(method, owner, *args, **kwargs))
        await asyncio.sleep(0)

    return action


class WorkerThread:
    """A daemon thread with a queue of calls. A `ThreadPoolExecutor` would block the exit on a slow one."""

    def __init__(self, name: str) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._dropping = False
        self.thread = threading.Thread(target=self._work, name=f"memtui-{name}", daemon=True)
        self.thread.start()

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._calls.put((call, future))
        return future

    def close(self, *, drop_waiting: bool) -> None:
        self._dropping = drop_waiting
        self._calls.put(None)

    def _work(self) -> None:
        for call, future in iter(self._calls.get, None):
            if not self._dropping and future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)
