"""The nightly dream's line in the user's crontab."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys

from memtui.config import Locations, load_settings
from memtui.errors import BadInput, MemtuiError
from memtui.store.atomic import make_private_dir
from memtui.trajectories.agents import moved_by_environment

MARK = "# memtui nightly dream"
DEFAULT_TIME = "03:00"

# Cron starts with an almost empty environment. Credentials are left out: a crontab is no place for them.
_PASSED_ON = ("OPENCLAW_WORKSPACE_DIR", "PYTHONPATH", "TZ")
_PROGRAMS = {"claude-code": ("claude", "node"), "codex": ("codex", "node")}


def cron_line(locations: Locations, at: str = DEFAULT_TIME) -> str:
    """A line that dreams every project at `at` o'clock, and leaves its output in `dream.log`."""
    time = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", at.strip())
    if not time:
        raise BadInput(f"the time must look like 03:00, not {at!r}")
    environment = {
        "MEMTUI_HOME": str(locations.home),
        "CLAUDE_CONFIG_DIR": str(locations.claude),
        "CODEX_HOME": str(locations.codex),
        "OPENCLAW_STATE_DIR": str(locations.openclaw),
        **moved_by_environment(),
        **_path_to_client(locations),
        **{name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)},
    }
    words = [
        *(f"{name}={_quoted(value)}" for name, value in environment.items()),
        _quoted(os.path.abspath(sys.executable)),
        "-P -m memtui --all dream",
        f">{_quoted(str(locations.dream_log))} 2>&1",
    ]
    return f"{int(time[2])} {int(time[1])} * * * {' '.join(words)} {MARK}"


def _path_to_client(locations: Locations) -> dict[str, str]:
    """Cron's own PATH seldom leads to the client that is the model, or to the Node.js that runs it."""
    programs = _PROGRAMS.get(load_settings(locations.config_file)[0].model.provider, ())
    found = [os.path.dirname(path) for name in programs if (path := shutil.which(name))]
    return {"PATH": os.pathsep.join(dict.fromkeys([*found, "/usr/bin", "/bin"]))} if found else {}


def installed() -> str | None:
    """memtui's line in the crontab, if it has one."""
    try:
        return next(filter(_is_ours, _table()), None)
    except NoCrontab:
        return None


def install(locations: Locations, at: str = DEFAULT_TIME) -> bool:
    """Add the line, or replace an older one. False if it was there already."""
    line, table = cron_line(locations, at), _table()
    if list(filter(_is_ours, table)) == [line]:
        return False
    make_private_dir(locations.home)
    _write([*(other for other in table if not _is_ours(other)), line])
    return True


def remove() -> bool:
    """False if there was nothing to remove."""
    table = _table()
    others = [line for line in table if not _is_ours(line)]
    if others != table:
        _write(others)
    return others != table


class NoCrontab(MemtuiError):
    """This system has no cron."""


def _quoted(word: str) -> str:
    """Cron ends a command at a bare `%`. Outside quotes, `\\%` is safe whether or not cron unescapes it."""
    if re.search(r"[\n\r]", word):
        raise BadInput(f"{word!r}: a crontab cannot hold a line break")
    return "\\%".join(map(shlex.quote, word.split("%")))


def _is_ours(line: str) -> bool:
    return line.rstrip().endswith(MARK) and not line.lstrip().startswith("#")


def _table() -> list[str]:
    listed = _crontab("-l")
    if listed.returncode == 0:
        return os.fsdecode(listed.stdout).removesuffix("\n").split("\n") if listed.stdout else []
    # Taking any other failure for an empty table would wipe the user's jobs on the next write.
    if re.search(rb"no crontab|No such file", listed.stderr, re.IGNORECASE):
        return []
    raise _failed(listed)


def _write(lines: list[str]) -> None:
    written = _crontab("-", os.fsencode("".join(line + "\n" for line in lines)))
    if written.returncode:
        raise _failed(written)


def _crontab(argument: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    environment = {**os.environ, "LC_ALL": "C"}  # its messages are read above
    try:
        return subprocess.run(
            ["crontab", argument], input=given, capture_output=True, env=environment, timeout=30
        )
    except FileNotFoundError:
        raise NoCrontab("crontab is not on PATH; have another scheduler run `memtui --all dream`") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MemtuiError(f"crontab: {error}") from None


def _failed(ran: subprocess.CompletedProcess[bytes]) -> MemtuiError:
    cause = os.fsdecode(ran.stderr).strip() or f"exit code {ran.returncode}"
    return MemtuiError(f"crontab failed, and nothing was changed: {cause}")
