"""What the benchmarks share. Each is run by hand, as `python -m tests.benchmarks.NAME`."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from tests.support import DATA, isolated_environment


@contextmanager
def world(kept: Path | None = None):
    """Run inside throwaway folders, so that a benchmark never sees the user's own memory.

    Under `kept` they stay for the next run.
    """
    # A hook's upkeep may still be writing when the benchmark ends.
    temporary = partial(tempfile.TemporaryDirectory, prefix="memtui-benchmark-", ignore_cleanup_errors=True)
    with nullcontext(kept) if kept else temporary() as base:
        folders, environment = isolated_environment(Path(base).resolve())
        # Start-up is measured as an installed package runs: with bytecode compiled.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        with mock.patch.dict(os.environ, environment, clear=True), chdir(folders.project):
            yield folders


def real_data() -> Path:
    if DATA is None:
        sys.exit("This benchmark needs the real data sets; point MEMTUI_TEST_DATA at them.")
    return DATA


def seconds(work, runs=1):
    """The median wall time of `work()`."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


class Process(NamedTuple):
    cpu: float  # user and system seconds, of every thread
    wall: float
    out: bytes


def process(*arguments, **variables):
    """Run Python to its end, with these arguments and further environment variables."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, *arguments]
    out = subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.PIPE).stdout
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Process(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall, out)


def against(measure, commands, baseline, at_most=None):
    """Report the median time of these processes as a multiple of the baseline's. They take turns."""
    process(*commands[0]), process(*baseline)
    pairs = [(process(*command), process(*baseline)) for command in commands]
    for clock in ("cpu", "wall"):
        ours, base = (
            statistics.median(getattr(run, clock) for run in side) for side in zip(*pairs, strict=True)
        )
        detail = f"{ours * 1000:.0f} ms against {base * 1000:.0f} ms"
        report(f"{measure}, {clock} time", ours / base, at_most=at_most, detail=detail)


def report(measure, value, *, at_most=None, at_least=None, detail=""):
    """Print one figure, and whether it met its target."""
    verdict = ""
    if at_most is not None:
        verdict = f"target <= {at_most}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"target >= {at_least}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{measure:62} {value:9.3f}  {verdict:26} {detail}".rstrip(), flush=True)
