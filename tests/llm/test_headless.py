"""The providers that run a client, with stand-ins for it. `tests/clients/` runs the real ones."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from memtui import Memory
from memtui.dream.schedule import cron_line
from memtui.llm.client import ModelError
from tests.support import ROOT, write_config

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are Linux shell scripts")

# It ignores SIGTERM, and starts a child, and an orphan in a session of its own.
STUBBORN = """
trap '' TERM
/bin/sleep 600 & echo $$ $! >> "$PIDS.new"
(/usr/bin/setsid /bin/sleep 600 & echo $! >> "$PIDS.new")
/bin/mv "$PIDS.new" "$PIDS"
"""
ASK = "from memtui import Memory; m = Memory(); ask = lambda: m.model.try_out(m.settings.model)\n"
QUITTING = (
    "import sys, threading; threading.Thread(target=ask, daemon=True).start(); sys.stdin.read(); sys.exit()"
)


@pytest.fixture
def client(tmp_path, folders, monkeypatch):
    """Make a script the only `claude` on PATH. Returns the file in which STUBBORN lists its processes."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PIDS", str(tmp_path / "pids"))

    def install(script, more=""):
        write_config(folders, f'[model]\nprovider = "claude-code"\n{more}')
        (tmp_path / "bin" / "claude").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / "claude").chmod(0o755)
        return tmp_path / "pids"

    return install


def ask():
    with Memory() as memory:
        return memory.model.try_out(memory.settings.model)


def printing(*events):
    return "\n".join(f"echo '{json.dumps(event)}'" for event in events)


def alive(pids):
    listed = [*map(int, pids.read_text().split())]
    assert len(listed) == 3
    return [*filter(psutil.pid_exists, listed)]


def soon(condition):
    end = time.monotonic() + 60
    while not condition() and time.monotonic() < end:
        time.sleep(0.05)
    return condition()


@pytest.mark.parametrize(("provider", "name"), [("claude-code", "Claude Code"), ("codex", "Codex")])
def test_a_missing_client_is_named_and_costs_nothing(client, folders, provider, name):
    write_config(folders, f'[model]\nprovider = "{provider}"')
    with pytest.raises(ModelError, match=f"{name} is not installed") as raised:
        ask()
    assert raised.value.tokens == 0


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo \"error: unknown option '--safe-mode'\" >&2; exit 1", "--safe-mode'; it may need updating"),
        ("echo Welcome; echo '[1]'", "broke off"),
        (printing({"type": "stream_event", "event": 5}), "could not be read"),
        (printing({"type": "system", "tools": ["Bash"]}), "started with tools"),
        (printing({"type": "assistant", "error": "authentication_failed"}), "is not logged in"),
        (printing({"type": "stream_event", "event": {"delta": {"stop_reason": "max_tokens"}}}), "cut off"),
    ],
)
def test_a_fault_is_named(client, script, reason):
    client(script)
    with pytest.raises(ModelError, match=reason):
        ask()


def test_an_answer_leaves_no_process(client):
    pids = client(STUBBORN + printing({"type": "result", "result": "ready", "stop_reason": "end_turn"}))
    assert (ask().text, alive(pids)) == ("ready", [])


def test_a_time_out_leaves_no_process(client):
    pids = client(f"{STUBBORN}wait", "timeout = 3")
    with pytest.raises(ModelError, match="timed out after 3 s"):
        ask()
    assert alive(pids) == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL, None], ids=["ctrl+c", "killed", "quit"])
def test_however_memtui_ends_it_leaves_no_process(client, ending):
    pids = client(f"{STUBBORN}wait")
    with subprocess.Popen(
        [sys.executable, "-c", ASK + ("ask()" if ending else QUITTING)],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdin=subprocess.PIPE,
        start_new_session=True,
    ) as memtui:
        assert soon(pids.exists) and len(alive(pids)) == 3
        if ending:
            os.killpg(memtui.pid, ending)
    assert soon(lambda: not alive(pids))


def test_cron_is_told_the_way_to_the_client(client, memory, tmp_path):
    assert " PATH=" not in cron_line(memory.locations)
    client("")
    assert f"{tmp_path / 'bin'}:/usr/bin:/bin" in cron_line(memory.locations)
