"""Start a program, and pass its output on while keeping a copy."""

from __future__ import annotations

import subprocess
import threading
from contextlib import suppress
from typing import IO, Any, NamedTuple

from memtui.errors import BadInput
from memtui.text.encoding import decode
from memtui.text.sanitize import well_formed

KEPT_BYTES = 4_000_000
_LINGER_SECONDS = 2.0
_POLL_SECONDS = 0.05


class Ended(NamedTuple):
    code: int
    out: str
    err: str


def start(command: str | list[str], **how: Any) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0, **how)
    except OSError as error:
        raise BadInput(f"{error.filename or command}: cannot be run: {error.strerror}") from None


def follow(
    process: subprocess.Popen[bytes], text: str, out: IO[bytes], err: IO[bytes], stop: threading.Event
) -> Ended:
    """Give the process `text` as its input and wait for it. Once `stop` is set, end it."""
    tees = [_Tee(process.stdout, out, stop), _Tee(process.stderr, err, stop)]
    threading.Thread(target=_feed, args=(process.stdin, text.encode()), daemon=True).start()
    try:
        while process.returncode is None and not stop.is_set():
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
        process.terminate()
        process.wait(_LINGER_SECONDS)
    except (subprocess.TimeoutExpired, KeyboardInterrupt):
        stop.set()
        process.kill()
    return Ended(process.wait(), tees[0].text(), tees[1].text())


def _feed(pipe: IO[bytes] | None, data: bytes) -> None:
    if pipe is not None:
        # An agent need not read its input.
        with suppress(OSError), pipe:
            _write_all(pipe, data)


def _write_all(stream: IO[bytes], data: bytes) -> None:
    while data:
        data = data[stream.write(data) :]
    stream.flush()


class _Tee:
    """Copies a pipe to another stream, and keeps the start and the end of what passed."""

    def __init__(self, pipe: IO[bytes] | None, onward: IO[bytes], stop: threading.Event) -> None:
        self._kept = bytearray()
        self._cut = 0
        self._stop = stop
        self._passing = threading.Lock()
        self._thread = threading.Thread(target=self._drain, args=(pipe, onward), daemon=True)
        self._thread.start()

    def _drain(self, pipe: IO[bytes], onward: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(65_536):
                self._kept += chunk
                if (extra := len(self._kept) - KEPT_BYTES) > 0:
                    del self._kept[KEPT_BYTES // 2 : KEPT_BYTES // 2 + extra]
                    self._cut += extra
                # The run is still recorded when whoever was reading has gone.
                with self._passing, suppress(OSError, ValueError):
                    _write_all(onward, chunk)

    def text(self) -> str:
        # A server that the agent left running holds the pipe open for ever, but a slow reader is waited for.
        self._thread.join(_LINGER_SECONDS)
        if self._passing.locked():
            while not self._stop.is_set():
                if self._passing.acquire(timeout=_POLL_SECONDS):
                    self._passing.release()
                    self._thread.join(_LINGER_SECONDS)
                    break
        kept, half = bytes(self._kept), KEPT_BYTES // 2
        if self._cut:
            kept = kept[:half] + f"\n[{self._cut:,} bytes left out]\n".encode() + kept[half:]
        return well_formed(decode(kept).text)
