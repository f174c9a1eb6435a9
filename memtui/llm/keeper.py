"""Runs one command, then ends every process that the command started. It is a script: `keeper.py COMMAND…`.

Its stdin holds a line with a length, then that many bytes for the command's stdin. When more comes, or the
pipe closes, the command is ended early. The pipe closes however memtui ends, even if it is killed.
"""

import ctypes
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil

CANNOT_RUN = 126
_PR_SET_CHILD_SUBREAPER = 36
_GRACE = 1.0


def main() -> int:
    if sys.platform == "linux":
        # Orphans then become children of this process, where they can still be found.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    size = int(sys.stdin.buffer.readline() or -1)
    if size < 0 or len(text := sys.stdin.buffer.read(size)) < size:
        return 1
    try:
        process = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE)
    except OSError as error:
        print(error.strerror, file=sys.stderr, flush=True)
        return CANNOT_RUN
    over = threading.Event()

    def wait_for(event: Callable[[], object]) -> None:
        try:
            event()
        finally:
            over.set()

    for event in (lambda: process.communicate(text), lambda: sys.stdin.buffer.read(1)):
        threading.Thread(target=wait_for, args=(event,), daemon=True).start()
    over.wait()
    code = process.returncode
    _end_descendants()
    return 1 if code is None else code


def _end_descendants() -> None:
    """Ask first, so that a client which is saving its login can finish."""
    left: list[psutil.Process] = []
    for end in (psutil.Process.terminate, *[psutil.Process.kill] * 3):
        left = list({*left, *psutil.Process().children(recursive=True)})
        for process in left:
            with suppress(psutil.Error):
                end(process)
        left = psutil.wait_procs(left, timeout=_GRACE)[1]


if __name__ == "__main__":
    # Python's own way out would wait for the thread that reads stdin.
    os._exit(main())
