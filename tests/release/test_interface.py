"""What 0.1.0 offered is still offered. A later release may add to it, and may not take from it."""

import fcntl
import inspect
import json
import os
import shlex
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

import memtui
from memtui import Memory, MemtuiError
from tests.logs import ClaudeLog, CodexLog
from tests.model_server import serving
from tests.release import interface
from tests.release.contents import THEMES
from tests.release.store import MADE_IN, cut_to, recorded
from tests.support import ROOT, write_config

RELEASED = recorded("interface")
TASK = "Fix the upload retry so that a gateway timeout is retried with backoff"
UPLOAD = "c43954faa8ee:1.0"
LENIENT = "[hook]\ndeadline = 50\n[curator]\nmin_confidence = 0.01\n"


def assert_accepts(released, now, name):
    assert now.get("values") == released.get("values"), name
    assert released.get("required") or not now.get("required"), name
    if now.get("choices"):
        assert released.get("choices") and set(now["choices"]) >= set(released["choices"]), name


def test_commands_take_their_flags_and_arguments():
    commands = interface.commands()
    assert commands.keys() >= RELEASED["commands"].keys()
    for name, released in RELEASED["commands"].items():
        now = commands[name]
        assert now["options"].keys() >= released["options"].keys(), name
        for flag, option in now["options"].items():
            assert_accepts(released["options"].get(flag, option | {"required": False}), option, (name, flag))
        assert len(now["arguments"]) >= len(released["arguments"]), name
        for old, new in zip(released["arguments"], now["arguments"], strict=False):
            assert_accepts(old, new, name)
        assert not any(new.get("required") for new in now["arguments"][len(released["arguments"]) :]), name


def test_json_has_its_keys(store, cli):
    for line, released in RELEASED["reports"].items():
        now = interface.report(cli, line)
        assert now["code"] == released["code"], line
        assert [key for key in released["keys"] if key not in now["keys"]] == [], line


def test_every_command_with_json_is_pinned():
    reporting = {name for name, command in RELEASED["commands"].items() if "--json" in command["options"]}
    lines = (line.rpartition(" ; ")[2].removeprefix("--all ") for line in RELEASED["reports"])
    assert {line.split()[0] for line in lines} == reporting


def test_exit_codes(store, cli, folders, monkeypatch):
    for code, line in (
        (0, "--version"),
        (0, "completion bash"),
        (0, "completion zsh"),
        (0, "completion fish"),
        (0, "run task --check true -- false"),
        (1, "run task --check false -- true"),
        (1, "run task -- false"),
        (1, "lint"),
        (2, "unheard-of"),
        (2, "notes --unheard-of"),
        (2, "show unheard-of"),
        (2, "sync nowhere.jsonl"),
        (3, "--read-only prune fonts.md"),
    ):
        assert cli(*line.split()).code == code, line

    (store.notes / "scratch.md").write_text("A later edit.\n")
    assert cli("undo").code == 3

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", SimpleNamespace(readline=interrupt, isatty=lambda: True))
        assert cli("forget", "run-1").code == 130

    write_config(folders, "[curator]\nbudget = 'plenty'\n")
    assert (cli("notes").code, cli("doctor").code) == (2, 1)
    assert cli("doctor", "--json").json.keys() >= {"version", "paths", "problems"}


def test_a_held_lock_exits_with_4(cli, folders):
    assert cli("dream").code == 0
    with ExitStack() as held:
        for file in (folders.home / "locks").iterdir():
            fcntl.flock(held.enter_context(file.open()), fcntl.LOCK_EX)
        assert cli("dream").code == 4


def settings():
    with Memory() as memory:
        tables = RELEASED["config"].items()
        read = {name: {k: getattr(getattr(memory.settings, name), k) for k in keys} for name, keys in tables}
    return json.loads(json.dumps(read))


def test_settings_have_their_defaults():
    assert settings() == RELEASED["config"]


def test_every_setting_can_be_set(cli, folders):
    def other(value):
        if isinstance(value, bool):
            return not value
        if isinstance(value, int | float):
            return type(value)(value / 2)
        return "claude" if isinstance(value, str) else ["Retro"]

    wanted = {name: {k: other(v) for k, v in table.items()} for name, table in RELEASED["config"].items()}
    lines = (f"{name}.{k} = {json.dumps(v)}\n" for name, table in wanted.items() for k, v in table.items())
    write_config(folders, "".join(lines))
    assert settings() == wanted
    assert "config.toml" not in cli("notes").err


def test_variables_are_still_documented():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").rglob("*.md"))
    assert [name for name in RELEASED["environment"] if f"`{name}`" not in manual] == []


def test_variables_move_the_folders(cli, folders, monkeypatch, tmp_path):
    moved = tmp_path.resolve() / "moved"
    for name in (
        "MEMTUI_HOME",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "OPENCLAW_STATE_DIR",
        "OPENCLAW_WORKSPACE_DIR",
    ):
        monkeypatch.setenv(name, str(moved / name))
    ClaudeLog(folders.project).prompt(TASK).write(moved / "CLAUDE_CONFIG_DIR")
    CodexLog(folders.project).prompt(TASK).write(moved / "CODEX_HOME")
    assert cli("sync", "--json").json["added"] == 2
    assert (moved / "MEMTUI_HOME" / "memtui.sqlite").exists() and not folders.home.exists()
    paths = {place["path"] for place in cli("doctor", "--json").json["paths"]}
    assert paths >= {str(moved / "OPENCLAW_STATE_DIR" / "agents"), str(moved / "OPENCLAW_WORKSPACE_DIR")}


def test_folders_have_their_defaults(cli, folders, monkeypatch):
    for name in ("MEMTUI_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCLAW_STATE_DIR"):
        monkeypatch.delenv(name)
    places = [".claude/projects", ".codex/sessions", ".openclaw/agents", ".openclaw/workspace"]
    places += [".local/share/memtui/config.toml"] * (sys.platform == "linux")
    paths = {place["path"] for place in cli("doctor", "--json").json["paths"]}
    assert paths >= {str(folders.user / place) for place in places}


def test_debug_lets_the_error_through(cli, monkeypatch):
    monkeypatch.setenv("MEMTUI_DEBUG", "1")
    with pytest.raises(MemtuiError):
        cli("show", "unheard-of")


def test_the_model_is_reached_by_its_variables_and_only_when_asked(store, monkeypatch):
    with serving(monkeypatch) as server:
        server.script("Raise the number of attempts. [1#1]")
        store.json("sync")
        store.json("curate", TASK)
        assert not server.requests
        with Memory() as memory:
            memory.curate(TASK, curator="claude")
            assert memory.model.calls()[0].reply == "Raise the number of attempts. [1#1]"


def install_as_released(store, name):
    """Put the files that the release's `install` wrote in place, with programs where they point."""
    for program, words in (("memtui", interface.MEMTUI), ("python", [sys.executable])):
        script = store.root / "bin" / program
        script.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        script.chmod(0o755)
    files = {store.root / file: text for file, text in RELEASED["installed"][name].items()}
    for file, text in files.items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text.replace(MADE_IN, str(store.root)), "utf-8")
    write_config(store.folders, LENIENT)
    return list(files)


@pytest.mark.parametrize("name", ["claude as script", "codex as module"])
def test_the_installed_hooks_work(store, folders, name):
    file, _ = install_as_released(store, name)
    hooks = json.loads(file.read_text("utf-8"))["hooks"]
    kind, home = (ClaudeLog, folders.claude) if "claude" in name else (CodexLog, folders.codex)
    log = kind(folders.project)
    store.json("sync")

    def send(event, environment=None, **fields):
        ((entry,),) = (group["hooks"] for group in hooks[event])
        given = {"hook_event_name": event, "session_id": log.session, "cwd": log.cwd, **fields}
        # The command itself has to say where the store is.
        variables = {k: v for k, v in os.environ.items() if k != "MEMTUI_HOME"} | (environment or {})
        ran = subprocess.run(
            entry["command"], shell=True, input=json.dumps(given).encode(), capture_output=True, env=variables
        )
        assert (ran.returncode, ran.stderr) == (0, b"")
        return ran.stdout

    assert send("UserPromptSubmit", {"MEMTUI_HOOK": "off"}, prompt=TASK) == b""
    answer = json.loads(send("UserPromptSubmit", prompt=TASK))["hookSpecificOutput"]
    assert answer["hookEventName"] == "UserPromptSubmit"
    assert answer["additionalContext"] == store.json("rate", "last")["text"]

    path = log.prompt("Alphabetise the quokka list").reply("Sorted.").write(home)
    assert send("Stop", transcript_path=str(path)) == b""
    assert log.session in [one["session"] for one in store.json("trajectories")]
    assert send("SessionEnd", transcript_path=str(path)) == b""


def test_uninstall_removes_what_was_installed(store):
    for name in RELEASED["installed"]:
        files = install_as_released(store, name)
        assert store.json("uninstall", *name.partition(" as ")[0].split())["changed"], name
        assert not any(file.exists() and "memtui" in file.read_text("utf-8") for file in files), name


@pytest.mark.parametrize("name", ["claude as module", "codex as script"])
def test_installing_again_adds_no_second_hook(store, name):
    file, _ = install_as_released(store, name)
    store.json("install", name.split()[0])
    for groups in json.loads(file.read_text("utf-8"))["hooks"].values():
        assert sum(len(group["hooks"]) for group in groups) == 1


async def test_the_installed_server_has_its_tools(store, folders):
    _, file = install_as_released(store, "codex as script")
    server = tomllib.loads(file.read_text("utf-8"))["mcp_servers"]["memtui"]
    variables = server["env"] | {
        "CLAUDE_PROJECT_DIR": str(folders.project),
        "CLAUDE_CODE_SESSION_ID": "today",
    }
    store.json("sync")

    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    async with interface.mcp_client(server["command"], server["args"], variables) as client:
        tools = await interface.tools(client)
        # The query has become optional, which breaks no call.
        assert tools["search"]["query"] == {"types": ["string"], "required": False, "default": ""}
        tools["search"]["query"] |= {"required": True, "default": None}
        assert cut_to(RELEASED["tools"], tools) == RELEASED["tools"]
        for name, released in RELEASED["tools"].items():
            assert not any(about["required"] for key, about in tools[name].items() if key not in released)

        assert await call("curate", task=TASK, budget=400)
        assert UPLOAD in await call("search", query="zeppelin", limit=3)
        assert "attempts = 5" in await call("read_episode", id=UPLOAD, start=9, count=1)
        assert "Garamond" in await call("read_note", id="fonts.md", start=2)
        await call("propose_lesson", text="Keep the build folder between runs.", episode=UPLOAD, step=6)
    given = store.json("rate", "last")
    assert (given["via"], given["session"]) == ("mcp", "today")
    assert "Keep the build folder between runs." in [one["text"] for one in store.json("queue")]


def test_the_scheduled_line_dreams_and_can_be_removed(store, folders):
    install_as_released(store, "claude as module")
    line = RELEASED["cron line"].replace(MADE_IN, str(store.root))
    interface.crontab(folders).write_text(f"{line}\n")
    subprocess.run(line.split(" ", 5)[5], shell=True, check=True)
    assert len(store.json("diary")) == 4
    assert store.json("schedule", "--remove")["changed"]
    assert "memtui" not in interface.crontab(folders).read_text()


def test_exported_types_have_their_fields():
    assert set(memtui.__all__) >= {"Memory", "MemtuiError", *RELEASED["fields"]}
    assert issubclass(MemtuiError, Exception) and isinstance(memtui.__version__, str)
    for name, released in RELEASED["fields"].items():
        # They are named tuples, so a caller may index them. New fields go last.
        assert list(inspect.signature(getattr(memtui, name)).parameters)[: len(released)] == released
    for name, released in RELEASED["properties"].items():
        assert [key for key in released if not hasattr(getattr(memtui, name), key)] == []


def are(kind, values):
    return bool(values) and all(isinstance(value, kind) for value in values)


def test_the_readmes_example():
    memory = Memory()
    steps = [{"role": "assistant", "content": "The upload test needed a fixed clock, so I froze time in it."}]
    memory.record("fix the flaky upload test", steps, success=True)
    assert memory.curate("the upload test is flaky again", preview=True).text
    memory.close()


def test_the_manuals_example(folders):
    Path("notes").mkdir(exist_ok=True)
    with Memory(dir="notes") as memory:
        messages = [
            {"role": "assistant", "content": "rotate the signing key with keytool"},
            {"role": "tool", "content": "Stored a new key."},
        ]
        kept = memory.record("rotate the signing key", messages, success=True, id="run-1")
        payload = memory.curate("the signing key expired", budget=300, preview=True)
        assert isinstance(kept, memtui.Trajectory) and payload.sources[0].trajectory == "run-1"
        dated = memory.record(task="t", messages=messages, success=None, id=None, time="2025-03-10T09:30:00Z")
        assert dated.time == 1741599000
    with Memory(dir="notes", home=folders.home, all=True, read_only=True) as memory:
        assert len(memory.trajectories.list()) == 2
        with pytest.raises(MemtuiError):
            memory.record("another", messages, True)


def test_the_documented_calls_that_read(store):
    with Memory() as memory:
        file = store.root / "runs.jsonl"
        reports = [memory.sync(), memory.sync(file), memory.sync(paths=[str(file)], rebuild=False)]
        assert are(memtui.SyncReport, reports)
        assert are(memtui.Hit, memory.search("upload")) and len(memory.search(query="upload", limit=1)) == 1
        assert are(memtui.Note, memory.notes.list())
        assert are(memtui.Trajectory, memory.trajectories.list())
        assert are(memtui.Episode, episodes := memory.trajectories.episodes())
        assert isinstance(episodes[0].outcome, memtui.Outcome)
        assert are(memtui.Step, memory.trajectories.steps(episode=episodes[0]))
        assert are(memtui.Proposal, memory.queue.list()) and are(memtui.Proposal, memory.queue.held())
        for retriever in ("blend", "paper"):
            payload = memory.curate(task=TASK, budget=None, curator=None, retriever=retriever, preview=True)
            assert isinstance(payload, memtui.Payload) and are(memtui.Source, payload.sources)
        assert len(store.json("rate")) == 5
        assert memory.curate(TASK, 200).tokens <= 200
        assert len(store.json("rate")) == 6


def test_the_documented_calls_that_change(store):
    with Memory() as memory:
        changes = [memory.queue.approve([THEMES["promote"]]), memory.queue.reject(ids=[THEMES["update"]])]
        changes += [memory.history.undo(), memory.history.apply(memory.notes.plan_prune(["fonts_copy.md"]))]
        assert are(memtui.Change, changes)

        plan = memory.notes.plan_create("Deploy rules", "Never deploy on Friday.")
        plan = memory.notes.plan_prune("gateway_rules.md", on=plan)
        assert "+Never deploy on Friday." in plan.diff and "-name: Gateway rules" in plan.diff
        assert any("upload_timeout.md" in warning for warning in plan.warnings)
        memory.history.apply(plan)
        names = [note.name for note in memory.notes.list()]
        assert "Deploy rules" in names and "Gateway rules" not in names

        entries = [memory.dream("2025-03-22"), memory.dream(day=date(2025, 3, 23))]
        assert are(memtui.DiaryEntry, entries)
        assert [entry.date for entry in entries] == [date(2025, 3, 22), date(2025, 3, 23)]
