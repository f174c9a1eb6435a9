"""Runs a coding agent's own client for one question, in an empty folder, and leaves nothing behind."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from memtui.llm.exchange import ModelError, Question, StreamedReply, redacted, timed_out
from memtui.text.sanitize import one_line

Event = dict[str, Any]

_KEEPER = str(Path(__file__).with_name("keeper.py"))
_LONGEST_LINE = 8_000_000


class Headless:
    """One call's client. All of its runs share the time limit."""

    def __init__(
        self, name: str, program: str, folder: Path, question: Question, reply: StreamedReply
    ) -> None:
        self.name, self.folder = name, folder
        self._program, self._question, self._reply = program, question, reply
        self._deadline = time.monotonic() + question.settings.timeout
        # An administrator's hooks cannot be turned off, and memtui's might be among them.
        self.environment = os.environ | {"MEMTUI_HOOK": "off"}

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text, "utf-8")
        return str(self.folder / name)

    def events(self, arguments: Sequence[str], text: str = "") -> Generator[Event, None, None]:
        """Run it with `text` on stdin, and yield each line of JSON that it prints. Closing this ends it."""
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                # -P, or this package's `openai.py` and its kin would hide the libraries.
                [sys.executable, "-P", _KEEPER, self._program, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=self.folder,
                env=self.environment,
                start_new_session=True,  # Ctrl+C must not end the keeper before its work is done
            ) as keeper,
        ):
            assert keeper.stdin and keeper.stdout
            left = min(self._deadline - time.monotonic(), threading.TIMEOUT_MAX)
            timer = threading.Timer(left, _stop, [keeper.stdin])
            timer.daemon = True
            try:
                data = text.encode()
                keeper.stdin.write(b"%d\n%s" % (len(data), data))
                keeper.stdin.flush()
                timer.start()
                while line := keeper.stdout.readline(_LONGEST_LINE):
                    if event := _parsed(line):
                        yield event
            finally:
                timer.cancel()
                _stop(keeper.stdin)
                keeper.stdout.close()
                keeper.wait()
            if self._reply.stop:
                return
            if time.monotonic() >= self._deadline:
                raise timed_out(self._question, self._reply)
            if keeper.returncode:
                raise ModelError(self._failure(keeper.returncode, errors))

    def _failure(self, code: int, errors: IO[bytes]) -> str:
        """Its own words are passed on only from before the question, which they might quote, was sent."""
        errors.seek(0)
        lines = [] if self._reply.reached else errors.read(4_000).decode(errors="replace").splitlines()
        said = next((line for line in lines if "error" in line.lower()), lines[-1] if lines else "")
        advice = "; it may need updating" if "unknown option" in said or "unexpected argument" in said else ""
        return (
            f"{self.name} ended with exit code {code}{said and ': '}{one_line(redacted(said), 160)}{advice}"
        )


@contextmanager
def headless(name: str, command: str, question: Question, reply: StreamedReply) -> Iterator[Headless]:
    """Every fault inside it becomes a ModelError."""
    if (program := shutil.which(command)) is None:
        raise ModelError(f"{name} is not installed: there is no `{command}` on PATH")
    try:
        with tempfile.TemporaryDirectory(prefix="memtui-", ignore_cleanup_errors=True) as folder:
            yield Headless(name, os.path.abspath(program), Path(folder), question, reply)
    except OSError as error:
        raise ModelError(f"{name} could not be run: {error.strerror}") from error
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise ModelError(f"{name}'s output could not be read ({type(error).__name__})") from error


def _stop(lifeline: IO[bytes]) -> None:
    """Closing alone would go unnoticed while a forked process holds the pipe too."""
    with suppress(OSError, ValueError), lifeline:
        lifeline.write(b"\n")


def _parsed(line: bytes) -> Event | None:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None
