import json

import pytest

from memtui.agents import hook_log
from memtui.errors import BadInput
from tests.agents.client import SIMILAR, connect, prompt
from tests.support import write_config


def set_hook(file, command, **more):
    groups = [{"hooks": [{"type": "command", "command": command}]}]
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"hooks": {"UserPromptSubmit": groups, "Stop": groups}, **more}))


def stand_in(folder, script):
    file = folder / "memtui"
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return file


def test_a_fresh_machine_has_paths_and_no_problem(folders, cli):
    ran = cli("doctor")
    assert ran.code == 0
    for wanted in (
        folders.home / "config.toml",
        folders.codex / "sessions",
        "memtui install codex",
        "0 of 200,000",
    ):
        assert str(wanted) in ran.out


def test_a_working_hook_is_shown_with_what_was_found(folders, memory, cli, past):
    connect(memory, "claude")
    assert "none seen yet" in cli("doctor").out
    prompt(folders.project, SIMILAR)
    hook_log.HookLog(folders.home).fault(BadInput("the disk was full"))

    ran = cli("doctor", "--json")

    claude, codex, *_ = ran.json["clients"]
    assert (ran.code, ran.json["problems"]) == (0, [])
    assert claude["hooks"][0]["works"] and claude["last_prompt"] and claude["servers"]
    assert (codex["hooks"], codex["last_prompt"]) == ([], None)
    assert (ran.json["found"]["trajectories"], ran.json["found"]["handovers"]) == (5, 1)
    assert ran.json["disk"]["total"] > ran.json["disk"]["archive"] > 0
    assert [fault["cause"] for fault in ran.json["faults"]] == ["the disk was full"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, "which is missing"),
        ("exit 0", "gave no answer"),
        ("echo 'No module named memtui' >&2; exit 1", "No module named memtui"),
        ("""echo '{"home": "/elsewhere"}'""", "keeps its data in /elsewhere"),
    ],
)
def test_a_hook_that_does_not_work_is_a_problem(folders, cli, script, said):
    program = stand_in(folders.user, script) if script else folders.user / "memtui"
    set_hook(folders.codex / "hooks.json", f"{program} hook")
    ran = cli("doctor", "--json")
    assert ran.code == 1
    assert said in ran.json["problems"][0]


def test_a_program_that_came_with_the_project_is_not_run(folders, cli):
    program = stand_in(folders.project, "touch ran")
    set_hook(folders.project / ".claude" / "settings.json", f"{program} hook", disableAllHooks=True)
    ran = cli("doctor")
    assert "was not tried" in ran.out and "hooks off" in ran.out
    assert not (folders.project / "ran").exists()


def test_broken_settings_are_named_and_the_paths_still_shown(folders, cli):
    (folders.codex / "config.toml").write_text("model = ")
    assert "config.toml: not valid TOML" in cli("doctor").out
    write_config(folders, "[hook]\ndeadline = 'soon'")
    ran = cli("doctor")
    assert ran.code == 1
    assert "hook.deadline must be" in ran.out and str(folders.claude) in ran.out
