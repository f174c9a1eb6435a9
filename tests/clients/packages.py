"""The pinned clients, and their installation into the folder that `MEMTUI_TEST_CLIENTS` names."""

import json
import os
import shutil
import subprocess
from pathlib import Path

PINNED = {
    "claude": ("@anthropic-ai/claude-code", "2.1.358"),
    "codex": ("@openai/codex", "0.177.3"),
    "openclaw": ("openclaw", "2026.9.6"),
    "gemini": ("@google/gemini-cli", "0.72.0"),
    "qwen": ("@qwen-code/qwen-code", "0.24.4"),
    "copilot": ("@github/copilot", "1.0.102"),
    "opencode": ("opencode-ai", "1.19.5"),
    "opencode2": ("@opencode/cli", "2.2.5"),
}
OLDEST_NODE = (24, 16)  # OpenClaw's

# Read now, since each test gets an empty environment and npm needs the user's to find their registry.
_USERS = dict(os.environ)
_NAMED = _USERS.get("MEMTUI_TEST_CLIENTS")
FOLDER = Path(_NAMED).expanduser().resolve() if _NAMED else None


def node() -> Path:
    """The Node.js in the folder's `node/bin`, or else the one on PATH."""
    found = shutil.which("node", path=os.pathsep.join([str(FOLDER / "node" / "bin"), _USERS["PATH"]]))
    version = subprocess.check_output([found, "--version"], text=True).strip() if found else "none"
    if not found or tuple(map(int, version.lstrip("v").split(".")[:2])) < OLDEST_NODE:
        wanted = ".".join(map(str, OLDEST_NODE))
        raise RuntimeError(
            f"needs Node.js {wanted} or later, on PATH or in {FOLDER / 'node'}; found {version}"
        )
    return Path(found).resolve()


def installed(client: str) -> Path:
    """The folder of a client's package, which is fetched unless it is there at the pinned version."""
    name, version = PINNED[client]
    prefix = FOLDER / "pkg" / client
    package = prefix / "node_modules" / name
    manifest = package / "package.json"
    if not manifest.exists() or json.loads(manifest.read_bytes())["version"] != version:
        # No scripts: this is the one step with a network, so none of the package's code may run in it.
        flags = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--prefix", prefix]
        path = os.pathsep.join([str(node().parent), _USERS["PATH"]])
        subprocess.run(
            ["npm", "install", *flags, f"{name}@{version}"], env=_USERS | {"PATH": path}, check=True
        )
    return package
