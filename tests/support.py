"""Shared by tests and benchmarks: an isolated environment, and where the real data sets are."""

import os
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ["MEMTUI_TEST_DATA"]).resolve() if os.environ.get("MEMTUI_TEST_DATA") else None

# Anything not named here is dropped, so no key, proxy, editor or agent setting leaks in.
_KEPT = ("LANG", "TMPDIR", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE")


class Folders(NamedTuple):
    user: Path
    home: Path
    claude: Path
    codex: Path
    openclaw: Path
    project: Path


def isolated_environment(base: Path) -> tuple[Folders, dict[str, str]]:
    """Empty folders under `base`, and a whole environment that points memtui at them."""
    made = Folders(*(base / name for name in ("user", "memtui", "claude", "codex", "openclaw", "shop")))
    for folder in (made.user, made.claude, made.codex, made.openclaw, made.project / ".git"):
        folder.mkdir(parents=True, exist_ok=True)
    return made, {
        **{name: os.environ[name] for name in _KEPT if name in os.environ},
        "HOME": str(made.user),
        "USERPROFILE": str(made.user),
        "MEMTUI_HOME": str(made.home),
        "CLAUDE_CONFIG_DIR": str(made.claude),
        "CODEX_HOME": str(made.codex),
        "OPENCLAW_STATE_DIR": str(made.openclaw),
        # Commands that the tests start find a stand-in here first, never the user's real crontab.
        "PATH": os.pathsep.join([str(_stand_ins(base / "bin")), os.environ.get("PATH", os.defpath)]),
        "PYTHONPATH": str(ROOT),
        "TZ": "UTC",
        "LANGUAGE": "en",
    }


def _stand_ins(folder: Path) -> Path:
    """A `crontab` that keeps its table in `crontab.txt` beside itself."""
    folder.mkdir(exist_ok=True)
    crontab = folder / "crontab"
    crontab.write_text(
        '#!/bin/sh\ntable="$0.txt"\n'
        'if [ "$1" = -l ]; then cat "$table" 2>/dev/null || { echo "no crontab for user" >&2; exit 1; }\n'
        'else cat "${1:--}" > "$table"; fi\n'
    )
    crontab.chmod(0o755)
    return folder


def write_config(folders: Folders, text: str) -> None:
    folders.home.mkdir(exist_ok=True)
    (folders.home / "config.toml").write_text(text, encoding="utf-8")


def snapshot(folder: Path) -> dict[str, bytes]:
    """Every file below a folder, for asserting that no byte changed."""
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
