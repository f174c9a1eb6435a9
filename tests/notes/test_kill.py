import errno
import os
import signal
import subprocess
import sys
from itertools import count

import pytest

from memtui import Memory
from tests.notes.samples import SHOP, text_of, tree, write
from tests.notes.victim import plan_for

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")


@pytest.fixture
def killed(folders):
    """Whether a real process, doing `action`, was killed at write number `point` or got through."""
    command = [sys.executable, "-m", "tests.notes.victim"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as victim:

        def run(action, point):
            print(action, point, file=victim.stdin, flush=True)
            code = int(victim.stdout.readline())
            assert code in (0, -signal.SIGKILL)
            return code != 0

        yield run


@pytest.mark.parametrize("action", ["create", "several", "undo"])
def test_a_kill_at_any_write_leaves_memory_wholly_old_or_wholly_new(memory, folders, killed, cli, action):
    if action != "create":
        write(memory.project.memory_dir, SHOP)
    original = tree(folders.claude)
    memory.history.apply(plan_for(memory, action))
    changed = tree(folders.claude)
    old, new = (changed, original) if action == "undo" else (original, changed)
    if action != "undo":
        memory.history.undo()
    torn = 0
    for point in count():
        if not killed(action, point):
            break
        torn += tree(folders.claude) not in (old, new)
        cli(["notes", "lint", "history"][point % 3])
        now = tree(folders.claude)
        assert now in (old, new), point
        # The journal agrees with the files, and nothing of it looks like the agent's work.
        assert sum(change.state == "done" for change in memory.history.list()) == (now == changed)
        assert memory.notes.unreviewed() == []
        if now == new and action == "undo":
            memory.history.apply(plan_for(memory, action))
        elif now == new:
            memory.history.undo()
    assert tree(folders.claude) == new
    assert torn >= 5


def half_done(killed, folder):
    """Kill a change once it has replaced the index, and before it has deleted a note."""
    for point in count():
        assert killed("several", point)
        if b"new.md" in (folder / "MEMORY.md").read_bytes():
            return
        with Memory() as memory:
            memory.history.recover()


def test_recovery_can_be_killed_too(memory, folder, killed):
    old = tree(folder)
    half_done(killed, folder)
    point = next(point for point in count() if not killed("recover", point))
    assert (point > 2, tree(folder)) == (True, old)


def test_reading_goes_on_while_recovery_cannot_write(memory, folder, killed, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    old = tree(folder)
    half_done(killed, folder)
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", full)
        assert "could not be rolled back yet" in memory.history.recover()[0]
        assert memory.notes.list()
    assert (len(memory.notes.list()), tree(folder)) == (3, old)


def test_read_only_mode_and_the_hook_s_reading_never_recover(memory, folder, killed, cli):
    half_done(killed, folder)
    torn = tree(folder)
    assert cli("--read-only", "notes").code == 0
    memory.curate("never deploy on Friday", preview=True)
    assert tree(folder) == torn


def test_recovery_keeps_what_the_agent_wrote_after_the_kill(memory, folder, killed):
    half_done(killed, folder)
    write(folder, {"MEMORY.md": "Top\n" + text_of(memory, "MEMORY.md"), "new.md": "Rewritten"})
    [message] = memory.history.recover()
    assert "except in new.md" in message
    assert (text_of(memory, "MEMORY.md"), text_of(memory, "new.md")) == (
        "Top\n" + SHOP["MEMORY.md"],
        "Rewritten",
    )
