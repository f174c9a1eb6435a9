"""The manual's example of a new agent, as the only change to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys

from tests.support import ROOT
from tests.test_docs import examples


def test_one_file_adds_an_agent(folders):
    package = shutil.copytree(ROOT / "memtui", folders.user / "copy" / "memtui")
    (example,) = examples("docs/trajectories.md", "python")
    (package / "trajectories" / "agents" / "wren.py").write_text(example, "utf-8")
    records = [
        {"wren_version": 1, "folder": str(folders.project)},
        {"asked": "fix the rounding of cart totals"},
        {"command": "pytest", "output": "1 failed", "code": 1},
        {"said": "It still fails."},
    ]
    (chats := folders.user / ".wren" / "chats").mkdir(parents=True)
    (chats / "first.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def answer(*args):
        command, environment = (
            [sys.executable, "-m", "memtui", *args, "--json"],
            {"PYTHONPATH": str(package.parent)},
        )
        return json.loads(subprocess.check_output(command, env=os.environ | environment))

    answer("sync")
    [kept] = answer("trajectories")
    assert (kept["agent"], kept["prompts"], kept["tool_errors"]) == ("wren", 1, 1)
    assert len(answer("search", "rounding", "--agent", "wren")) == 1
    assert answer("resume", kept["id"])["command"] == ["wren", "--continue", "first"]
