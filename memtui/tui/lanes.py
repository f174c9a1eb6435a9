"""A thread that works through calls in order."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any


class Lane:
    """Unlike a `ThreadPoolExecutor`, it cannot keep the process alive while it waits for a model."""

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
