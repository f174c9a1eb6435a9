import shutil
import subprocess
from pathlib import Path

import pytest

from memtui.store import atomic
from tests.logs import ClaudeLog, CodexLog
from tests.other_logs import CopilotLog, GeminiDocument
from tests.support import snapshot

AGENTS = [(ClaudeLog, "claude", "--resume"), (CodexLog, "codex", "resume")]


@pytest.fixture
def ran(folders, monkeypatch):
    """Stand-ins for the clients, alone on PATH. Gives the folder and arguments of the last one run."""
    folder = folders.user / "clients"
    folder.mkdir()
    for name in ("claude", "codex"):
        (folder / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "$PWD" "$@" > "{folder}/ran"\nexit 7\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    return lambda: (folder / "ran").read_text().splitlines() if (folder / "ran").exists() else None


def kept(memory, log, home):
    path = log.prompt("fix the rounding in the cart").reply("Fixed.").write(home)
    memory.sync()
    return path, memory.widened().trajectories.of_session(log.session)[0].id


@pytest.mark.parametrize(("kind", "agent", "word"), AGENTS)
def test_it_runs_the_agent_in_the_sessions_folder(memory, folders, cli, ran, kind, agent, word):
    (folder := folders.project / "it's $(a) `folder`; too").mkdir()
    log = kind(folder)
    _, id = kept(memory, log, getattr(folders, agent))
    line = cli("resume", id, "--print").out
    assert cli("resume", id, "--json").json["command"] == [agent, word, log.session]
    assert ran() is None
    subprocess.run(["/bin/sh", "-c", line])
    assert ran() == [str(folder), word, log.session]
    (folders.user / "clients" / "ran").unlink()
    assert cli("resume", id[:6]).code == 7
    assert ran() == [str(folder), word, log.session]


@pytest.mark.parametrize(("kind", "agent", "word"), AGENTS)
def test_a_deleted_log_is_put_back(memory, folders, cli, ran, kind, agent, word):
    log, home = kind(folders.project), getattr(folders, agent)
    path, id = kept(memory, log, home)
    shutil.rmtree(path.parent)
    assert cli("--read-only", "resume", id).code == 3
    assert not path.exists()
    assert "back from the archive" in cli("resume", id).err
    assert snapshot(path.parent) == {path.name: log.data()}
    assert path.stat().st_mode & 0o777 == 0o600
    memory.sync()
    assert memory.trajectories.count() == 1


@pytest.mark.parametrize(("kind", "agent", "word"), AGENTS)
def test_a_log_from_elsewhere_goes_where_the_agent_looks(memory, folders, cli, kind, agent, word):
    log = kind(folders.project).prompt("fix the rounding in the cart").reply("Fixed.")
    memory.sync(log.write(folders.user / "copied"))
    shutil.rmtree(folders.user / "copied")
    restored = cli("resume", log.session, "--json").json["restored"]
    assert restored.startswith(str((getattr(folders, agent) / log.place()).parent))
    assert not (folders.user / "copied").exists()


def test_offloaded_results_come_back_with_the_log(memory, folders, cli):
    log = ClaudeLog(folders.project)
    result = (folders.claude / log.place()).with_suffix("") / "tool-results" / "big.txt"
    result.parent.mkdir(parents=True)
    result.write_text("a long output")
    path, id = kept(memory, log, folders.claude)
    shutil.rmtree(path.parent)
    cli("resume", id, "--print")
    assert result.read_text() == "a long output"


def test_an_existing_log_is_never_replaced(memory, folders, cli):
    path, id = kept(memory, ClaudeLog(folders.project), folders.claude)
    path.write_bytes(b"changed since")
    assert cli("resume", id, "--json").json["restored"] is None
    assert not atomic.create(path, b"one that appears at the last moment stays too", mode=0o600)
    assert snapshot(path.parent) == {path.name: b"changed since"}


def test_a_compressed_rollout_is_not_deleted(memory, folders, cli):
    path, id = kept(memory, CodexLog(folders.project), folders.codex)
    path.rename(f"{path}.zst")
    assert cli("resume", id, "--json").json["restored"] is None


def test_a_subagents_episode_resumes_its_parent(memory, folders, cli):
    log = ClaudeLog(folders.project).prompt("audit the cart")
    log.subagent("a1", "find every caller").reply("Two.").write(folders.claude)
    kept(memory, log, folders.claude)
    episode = next(each for each in memory.trajectories.episodes() if each.delegated)
    assert cli("resume", episode.id, "--json").json["command"] == ["claude", "--resume", log.session]


@pytest.mark.parametrize("session", ["--help", "-c", "a b", "../x", "*", "a\nb"])
def test_an_odd_session_id_never_reaches_the_command(memory, folders, cli, ran, session):
    log = CodexLog(folders.project, session).prompt("fix the rounding in the cart").reply("Fixed.")
    (file := folders.user / "odd.jsonl").write_bytes(log.data())
    memory.sync(file)
    refused = cli("resume", memory.trajectories.list()[0].id)
    assert (refused.code, ran()) == (2, None)
    assert "is no session id" in refused.err


def test_what_is_missing_is_named(memory, folders, cli, ran):
    path, id = kept(memory, ClaudeLog(folders.project), folders.claude)
    path.unlink()
    (folders.user / "clients" / "claude").unlink()
    assert "Claude Code is not installed" in cli("resume", id).err
    assert not path.exists()
    _, id = kept(memory, CodexLog(folders.user / "gone"), folders.codex)
    assert f"{folders.user / 'gone'}, is not on this machine" in cli("resume", id).err
    run = memory.record("put an egg in the pan", [{"role": "user", "content": "put an egg in the pan"}])
    refused = cli("resume", run.id)
    assert "generic has no command" in refused.err
    assert "--left-off" in refused.err
    assert "put an egg in the pan" in cli("resume", run.id, "--left-off").out


def test_where_it_left_off_is_redacted_and_teaches_nothing_when_pasted(memory, folders, cli):
    key = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    log = ClaudeLog(folders.project).prompt(f"fix the cart rounding with {key}", gitBranch="fix/cart")
    log.raw({"type": "ai-title", "aiTitle": "Cart rounding"})
    log.edit("cart.py").run("pytest", "1 failed", error=True).reply("One test fails on half cents.")
    log.write(folders.claude)
    memory.sync()
    text = cli("resume", log.session, "--left-off").out
    assert key not in text
    for said in ("`fix/cart`", "`cart.py`", "`pytest` was failing", "half cents", "fix the cart rounding"):
        assert said in text
    CodexLog(folders.project).prompt(text).reply("On it.").write(folders.codex)
    memory.sync()
    (pasted,) = [each for each in memory.trajectories.episodes() if each.agent == "codex"]
    assert pasted.task == "Carry on with this work: Cart rounding"


@pytest.mark.parametrize("Log", [CopilotLog, GeminiDocument])
def test_a_turn_that_the_agent_deleted_is_not_put_back(memory, folders, cli, Log):
    log = Log(folders.project).prompt("fix the rounding in the cart").reply("Fixed.")
    log.prompt("now drop the table of users").reply("Dropped.").save(folders.user)
    memory.sync()
    log.rewind().prompt("document the coupon rules").reply("Written.").save(folders.user).touch()
    memory.sync()
    log.save(folders.user).unlink()
    id = memory.trajectories.list()[0].id
    text = Path(cli("resume", id, "--json").json["restored"]).read_text()
    assert [word in text for word in ("Fixed", "users", "Dropped", "Written", "memtui.")] == [1, 0, 0, 1, 0]
    memory.sync()
    steps = [step for one in memory.trajectories.episodes(id) for step in memory.trajectories.steps(one)]
    assert [step.rewound for step in steps if step.kind == "reply"] == [False, True, False]
