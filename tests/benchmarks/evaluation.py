"""How long `memtui eval` takes on a real history, beside earlier commits, and whether their figures agree."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import histories
from tests.benchmarks.harness import process, report, world
from tests.support import ROOT

# Run by the earlier commit, with its own way to open a history.
SYNC = "import sys; from tests.benchmarks.histories import opened\nwith opened(sys.argv[1]): pass"


def compare(commit, history, runs):
    """The earlier commit imports the history, and this one reads a copy of that store."""
    with tempfile.TemporaryDirectory(prefix="memtui-benchmark-") as temporary:
        base = Path(temporary).resolve()
        archive = subprocess.run(["git", "-C", ROOT, "archive", commit], check=True, capture_output=True)
        os.mkdir(earlier := base / "checkout")
        subprocess.run(["tar", "x", "-C", earlier], input=archive.stdout, check=True)
        shutil.copy(ROOT / "tests/benchmarks/histories.py", earlier / "tests/benchmarks")
        places = {"MEMTUI_BENCHMARK_CACHE": base, "MEMTUI_HISTORIES": histories.folder(history).parent}
        environment = os.environ | places | {"PYTHONPATH": earlier}
        subprocess.run([sys.executable, "-c", SYNC, history], cwd=earlier, env=environment, check=True)
        with world(base / history) as folders:
            copy = shutil.copytree(folders.home, base / "copy")
            sides = [{"PYTHONPATH": earlier}, {"PYTHONPATH": ROOT, "MEMTUI_HOME": copy}]
            for side in sides:
                process("-m", "memtui", "eval", "--limit", "1", **side)
            pairs = [
                [process("-m", "memtui", "eval", "--json", **side) for side in sides] for _ in range(runs)
            ]
    for clock in ("cpu", "wall"):
        before, now = (sum(getattr(run, clock) for run in side) / runs for side in zip(*pairs, strict=True))
        detail = f"{now:.1f} s against {before:.1f} s"
        report(f"eval against {commit}, {clock} time", now / before, at_most=0.333, detail=detail)
    before, now = (json.loads(run.out) for run in pairs[0])
    print("The figures are identical." if before == now else f"The figures DIFFER:\n{before}\n{now}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", nargs="*", default=["1fd3d50"])
    parser.add_argument("--history", default="entire-cli")
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    for commit in options.commits:
        compare(commit, options.history, options.runs)


if __name__ == "__main__":
    main()
