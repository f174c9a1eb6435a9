"""Runs a command cut off from this machine, with the scripted model as all that it can reach.

The command gets its own network of loopback alone, its own processes, `/tmp` and `/run`, a scratch home, and
an environment that inherits nothing. `inside.py` is the half that runs in the new namespaces.
"""

import itertools
import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from memtui.config import Locations
from tests.clients import model
from tests.clients.inside import Job, Result, namespaces
from tests.support import ROOT

KEY = "dummy-key"
INSIDE = [sys.executable, "-c", "from tests.clients.inside import main; main()"]
_UNSHARE = ["unshare", "--net", "--mount", "--pid", "--ipc", "--mount-proc", "--fork", "--kill-child"]
_QUIET = (
    "DO_NOT_TRACK",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "OPENCLAW_NO_AUTO_UPDATE",
    "OPENCLAW_DISABLE_BONJOUR",
    "OPENCLAW_SKIP_CHANNELS",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
)
_LONGEST_RUN = 400
_runs = itertools.count(1)


class Box(NamedTuple):
    folder: Path
    node: Path
    clients: Path

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def locations(self) -> Locations:
        return Locations(*(self.home / name for name in ("memtui", ".claude", ".codex", ".openclaw")))

    @property
    def environment(self) -> dict[str, str]:
        variables = ("MEMTUI_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCLAW_STATE_DIR")
        return {
            **dict(zip(variables, map(str, self.locations), strict=True)),
            **dict.fromkeys(_QUIET, "1"),
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}:{self.node.parent}:/usr/bin:/bin",
            "PYTHONPATH": str(ROOT),  # this checkout, whichever is installed
            "TMPDIR": "/tmp/scratch",  # Codex will not keep its home inside this folder
            "NODE_COMPILE_CACHE": str(self.folder / "compiled"),
            "npm_config_offline": "true",  # or OpenCode tries for a minute to fetch its plugins' types
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "ANTHROPIC_BASE_URL": model.URL,
            "ANTHROPIC_API_KEY": KEY,
            "SCRIPTED_MODEL_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": model.URL,
            "GEMINI_API_KEY": KEY,
            # Copilot CLI's documented way to run on one's own model, with no account.
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": model.URL,
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def run(self, *command, cwd: Path, parts=(), say: str = "", until: str = "") -> Result:
        """Run a command, which must succeed. Its stdin holds `say`, and closes once it prints `until`."""
        shown = [
            self.folder,
            self.clients,
            self.node.parents[1],
            ROOT,
            Path(sys.prefix),
            Path(sys.base_prefix),
        ]
        job = Job([*map(str, command)], cwd, self.environment, list(parts), say, until, shown, namespaces())
        as_root = ["--map-root-user"] if os.geteuid() else []
        ended = subprocess.run(
            [*_UNSHARE, *as_root, *INSIDE],
            input=pickle.dumps(job),
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            cwd=ROOT,
            capture_output=True,
            timeout=_LONGEST_RUN,
        )
        if ended.returncode:
            raise RuntimeError(f"{command[0]} could not be run in isolation: {ended.stderr.decode()}")
        result = pickle.loads(ended.stdout)
        self._keep(job, result)
        assert result.code == 0, f"{job.command} exited with {result.code}:\n{result.out}\n{result.err}"
        return result

    def _keep(self, job: Job, result: Result) -> None:
        """Leave the output and the model's requests where they can be read after a failure."""
        folder = self.folder / f"run-{next(_runs):02}"
        folder.mkdir()
        (folder / "output.txt").write_text(f"{job.command}\n{result.out}\n{result.err}", "utf-8")
        for number, request in enumerate(result.requests, 1):
            (folder / f"request-{number:02}.txt").write_text(request.text, "utf-8")
