"""What holds for Gemini CLI, Qwen Code, Copilot CLI, OpenCode and Cursor alike."""

import json
import random
import shutil

import pytest

from memtui import Memory
from memtui.config import Locations, find_locations
from memtui.sync.discovery import roots
from memtui.trajectories import readers
from memtui.trajectories.agents import AGENTS
from tests.other_logs import (
    ALL,
    FOUND,
    CopilotLog,
    CursorLog,
    GeminiDocument,
    GeminiLog,
    OpenCode2Log,
    OpenCodeExport,
    OpenCodeLog,
    QwenLog,
)
from tests.support import write_config
from tests.sync.helpers import exported, lose_database, only, traces

each = pytest.mark.parametrize("Log", ALL)
with_results = pytest.mark.parametrize("Log", [Log for Log in ALL if Log.has_results])
TASK, NEXT = "fix the rounding of cart totals", "document the coupon rules in the readme file"


def solved(Log, cwd, **options):
    log = Log(cwd, **options).prompt(TASK, "[memtui] an earlier lesson").run("pytest", "1 failed", 1)
    return log.edit("cart.py").run("pytest").reply("Rounded.")


def sync(memory, folders, *logs):
    """Save and sync, with no complaint. Returns the last path."""
    paths = [log.save(folders.user) for log in logs]
    report = memory.sync(paths if isinstance(logs[0], OpenCodeExport) else [])
    assert (report.problems, report.notices) == ((), ())
    return paths[-1]


def episodes(memory):
    library = memory.widened().trajectories
    return library.episodes(only(library.list()))


def steps(memory):
    return [step for one in episodes(memory) for step in memory.widened().trajectories.steps(one)]


def said(memory, *kinds):
    return [step.text for step in steps(memory) if step.kind in kinds]


@each
def test_a_session_gives_its_words_commands_edits_and_outcome(memory, folders, Log):
    log = solved(Log, folders.project)
    sync(memory, folders, log)
    kept, [episode] = only(memory.trajectories.list()), episodes(memory)
    assert (kept.agent, kept.session, kept.project) == (Log.agent, log.session, str(folders.project))
    assert (kept.title, kept.prompts, kept.tool_calls, kept.tool_errors) == (TASK, 1, 3, int(Log.has_results))
    assert (episode.task, episode.files_edited) == (TASK, ("cart.py",))
    assert episode.outcome.result == ("success" if Log.has_results else "unknown")
    _, failed, edit, _, reply = steps(memory)
    assert (failed.text, failed.output) == ("pytest", "Exit code 1\n1 failed" * Log.has_results)
    assert (edit.diff, reply.text) == ("--- a/cart.py\n+++ b/cart.py\n@@\n-old\n+new", "Rounded.")
    assert episode.time is not None


@with_results
def test_a_silent_failure_is_a_failure(memory, folders, Log):
    sync(
        memory,
        folders,
        Log(folders.project).prompt(TASK).edit("cart.py").run("pytest", code=2).reply("Done."),
    )
    assert only(episodes(memory)).outcome.reason == "`pytest` failed after the last edit"


@with_results
def test_a_refused_call(memory, folders, Log):
    sync(memory, folders, Log(folders.project).prompt(TASK).refuse("rm -r build"))
    assert only(episodes(memory)).outcome.reason == "the user refused the last action"


@each
def test_an_interruption(memory, folders, Log):
    sync(memory, folders, Log(folders.project).prompt(TASK).edit("cart.py").interrupt())
    assert only(episodes(memory)).outcome.reason == "the user interrupted it"


@with_results
def test_compaction_loses_and_repeats_nothing(memory, folders, Log):
    sync(memory, folders, solved(Log, folders.project).compact().prompt(NEXT).reply("Written."))
    assert said(memory, "prompt", "reply") == [TASK, "Rounded.", NEXT, "Written."]
    assert said(memory, "notice") == ["The conversation was compacted"]


@with_results
@pytest.mark.parametrize("turns_before", [0, 1])
def test_rewound_work_stays_and_is_marked(memory, folders, Log, turns_before):
    log = solved(Log, folders.project) if turns_before else Log(folders.project)
    sync(
        memory, folders, log.prompt("rename the basket class everywhere").edit("basket.py").reply("Renamed.")
    )
    before = [one.id for one in episodes(memory)]
    sync(memory, folders, log.rewind().prompt(NEXT).edit("README.md").reply("Written."))
    *_, undone, last = episodes(memory)
    assert [one.id for one in episodes(memory)][:-1] == before
    assert (undone.outcome.reason, undone.files_edited) == ("the user rewound it", ())
    assert (last.task, last.files_edited) == (NEXT, ("README.md",))
    assert sum(step.rewound for step in steps(memory)) == 3


@pytest.mark.parametrize("Log", [GeminiLog, QwenLog, OpenCodeLog, OpenCode2Log])
def test_a_subagents_work_counts_for_its_parent_also_from_the_hook(memory, folders, Log):
    parent = Log(folders.project).prompt(TASK)
    child = Log(folders.project, parent=parent).prompt("round the totals").edit("cart.py").run("pytest")
    child.save(folders.user)
    path = parent.delegate(child, "round the totals").reply("Done.").save(folders.user)
    assert memory.importer.sync_log(path, float("1e12"), parent.session)
    assert memory.trajectories.count() == 2
    memory.sync()
    own, delegated = sorted(memory.trajectories.episodes(), key=lambda one: one.delegated)
    assert (own.outcome.result, delegated.task, delegated.delegated) == ("success", "round the totals", True)
    assert sum(kept.prompts for kept in memory.trajectories.list()) == 1


@each
def test_ids_hold_however_often_a_growing_session_is_synced(memory, folders, Log):
    rng, log, before = random.Random(Log.__name__), Log(folders.project).prompt(TASK), []
    moves = [
        lambda: log.prompt(NEXT),
        lambda: log.edit("a.py"),
        lambda: log.run("make", "no", 2),
        log.interrupt,
    ]
    for _ in range(6):
        for move in rng.choices(moves, k=3):
            move()
        sync(memory, folders, log.reply("So far."))
        now = [(step.line, step.block, step.text) for step in steps(memory)]
        assert now[: len(before)] == before
        assert len(now) > len(before)
        before = now
    with Memory(home=folders.user / "at once") as other:
        sync(other, folders, log)
        assert [step.text for step in steps(other)] == [text for *_, text in before]


@each
def test_a_rewritten_log_loses_nothing_and_stays_one(memory, folders, Log):
    log = solved(Log, folders.project)
    sync(memory, folders, log)
    first = only(episodes(memory))
    del log.records[-3:]
    sync(memory, folders, log.reply("Tried again.").prompt(NEXT).reply("Written."))
    assert episodes(memory)[0].id == first.id
    assert said(memory, "reply") == ["Rounded.", "Tried again.", "Written."]
    assert memory.sync().copied == 0


@each
def test_it_is_recognised_by_content_anywhere(memory, folders, Log):
    moved = folders.user / "copy.dat"
    shutil.move(solved(Log, folders.project).save(folders.user), moved)
    assert memory.sync([moved]).problems == ()
    assert (only(memory.trajectories.list()).agent, only(episodes(memory)).files_edited) == (
        Log.agent,
        ("cart.py",),
    )


@each
def test_windows_paths(memory, folders, Log):
    sync(memory, folders, Log("C:\\Users\\dev\\my-shop").prompt(TASK).edit("src\\cart.py"))
    episode = only(episodes(memory))
    assert (episode.project, episode.files_edited) == ("C:\\Users\\dev\\my-shop", ("src/cart.py",))


@each
def test_the_archive_alone_gives_it_all_back(memory, folders, cli, monkeypatch, Log):
    sync(memory, folders, solved(Log, folders.project))
    before, backup = episodes(memory), folders.project / "backup"
    shutil.rmtree(folders.user)
    memory.sync(rebuild=True)
    assert episodes(memory) == before
    assert cli("backup", backup).code == 0
    monkeypatch.setenv("MEMTUI_HOME", str(folders.user / "new"))
    assert cli("restore", backup).code == 0
    with Memory() as restored:
        assert episodes(restored) == before
    lose_database(memory, copies=False)
    with Memory(home=folders.home) as reopened:
        reopened.sync()
        assert episodes(reopened) == before


@each
def test_an_export_can_be_synced_elsewhere(memory, folders, Log):
    log = solved(Log, folders.project)
    sync(memory, folders, log)
    (file := folders.user / f"{log.session}.jsonl").write_bytes(exported(memory))
    if Log in (GeminiDocument, OpenCodeExport):
        assert exported(memory, file="document.json") == log.data()
    elif Log.agent != "opencode":
        assert file.read_bytes() == log.data()
    with Memory(home=folders.user / "new") as other:
        other.sync([file])
        assert steps(other) == steps(memory)


@each
def test_forgetting_erases_it_for_good(memory, folders, cli, Log):
    log = solved(Log, folders.project)
    sync(memory, folders, log)
    assert traces(folders.home, TASK)
    assert cli("forget", only(memory.trajectories.list()).id, "--yes").code == 0
    sync(memory, folders, log.prompt(NEXT))
    assert (memory.trajectories.count(), traces(folders.home, TASK)) == (0, [])


@each
def test_an_excluded_project_is_not_copied(folders, Log):
    write_config(folders, '[sync]\nexclude = ["/w/private-shop"]\n')
    log = Log("/w/private-shop").prompt(TASK).reply("Done.")
    if Log.agent == "gemini":
        log.folder, log.marked = log.hash, False
    with Memory() as memory:
        sync(memory, folders, log)
    assert traces(folders.home, TASK) == []


@pytest.mark.parametrize("Log", FOUND)
def test_what_lies_beside_the_logs_is_left_alone(memory, folders, Log):
    path = solved(Log, folders.project).save(folders.user)
    secret = json.dumps({"messages": [{"role": "user", "content": "the-refresh-token"}]})
    for file in ("auth.json", "oauth_creds.json"):
        (folders.user / Log.home / file).write_text(secret)
    if Log is QwenLog:
        path.with_suffix(".ledger.jsonl").write_text(secret + "\n")
    assert (memory.sync().problems, memory.trajectories.count()) == ((), 1)
    assert traces(folders.home, "refresh-token") == []


@pytest.mark.parametrize("Log", [GeminiLog, QwenLog, CopilotLog, CursorLog])
def test_a_broken_line_costs_only_itself(memory, folders, Log):
    log = solved(Log, folders.project).raw(b'{"broken": ')
    line, path = len(log.records), log.prompt(NEXT).save(folders.user)
    assert [(problem.file, problem.line) for problem in memory.sync().problems] == [(str(path), line)]
    assert said(memory, "prompt") == [TASK, NEXT]


@pytest.mark.parametrize(
    ("Log", "variable", "below"),
    [
        (GeminiLog, "GEMINI_CLI_HOME", ".gemini"),
        (QwenLog, "QWEN_HOME", ""),
        (QwenLog, "QWEN_RUNTIME_DIR", ""),
        (CopilotLog, "COPILOT_HOME", ""),
        (CursorLog, "CURSOR_CONFIG_DIR", ""),
        (CursorLog, "CURSOR_DATA_DIR", ""),
        (OpenCodeLog, "XDG_DATA_HOME", "opencode"),
    ],
)
def test_a_variable_moves_the_place(memory, folders, monkeypatch, Log, variable, below):
    solved(Log, folders.project).write(folders.user / "moved" / below)
    assert memory.sync().added == 0
    monkeypatch.setenv(variable, str(folders.user / "moved"))
    assert memory.sync().added == 1


def test_a_variable_that_names_no_folder_is_reported(cli, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", "/no/such/folder")
    assert "/no/such/folder: no such folder, though COPILOT_HOME names it" in cli("sync").err


def test_tests_and_the_demo_see_none_of_the_users_places(memory, folders, monkeypatch):
    assert all(
        root.folder.is_relative_to(folders.user.parent) for root in roots(find_locations(), memory.project)
    )
    monkeypatch.setenv("COPILOT_HOME", str(folders.user))
    base = folders.user / "demo"
    by_hand = Locations(base / "memtui", base / "claude", base / "codex", base / "openclaw")
    assert all(root.folder.is_relative_to(base) for root in roots(by_hand, memory.project) if root.agent)


@pytest.mark.parametrize("name", AGENTS)
def test_a_description_reads_the_same_with_and_without_importing_its_file(name):
    module = __import__(readers.reader_of(name).__module__, fromlist=["AGENT"])
    assert (module.AGENT, readers.reader_of(name).agent) == (AGENTS[name], name)


@pytest.mark.parametrize(
    ("Log", "command"),
    [
        (GeminiLog, "gemini --resume"),
        (GeminiDocument, "gemini --resume"),
        (QwenLog, "qwen --resume"),
        (CopilotLog, "copilot --resume"),
        (CursorLog, "cursor-agent --resume"),
        (OpenCodeLog, "opencode --session"),
    ],
)
def test_resume_knows_the_command_and_puts_a_log_back(memory, folders, cli, Log, command):
    (folder := folders.project / "web").mkdir()
    log = solved(Log, folder)
    path = sync(memory, folders, log)
    answer = cli("resume", log.session, "--json").json
    assert (answer["command"], answer["folder"]) == ([*command.split(), log.session], str(folder))
    assert answer["restored"] is None
    path.unlink()
    if Log.agent == "opencode":
        solved(Log, folder).save(folders.user)
        assert "OpenCode's database does not have this session" in cli("resume", log.session).err
        return
    before, restored = steps(memory), cli("resume", log.session, "--json").json["restored"]
    assert restored == (None if Log is CursorLog else str(path.with_suffix(".jsonl")))
    memory.sync()
    assert steps(memory) == before


def test_every_real_sample_has_its_expected_counts(folders, data):
    samples = data / "other-agents"
    expected = json.loads((samples / "expected-counts.json").read_text())
    ours = [
        name
        for name in expected
        if name.startswith(("gemini", "qwen", "copilot-cli", "opencode", "cursor/.cursor"))
    ]
    assert len(ours) >= 20
    for number, name in enumerate(ours):
        with Memory(home=folders.user / str(number), all=True) as memory:
            assert memory.sync([samples / name]).problems == (), name
            kept = memory.trajectories.list()
        assert {
            "sessions": len(kept),
            "human_prompts": sum(one.prompts for one in kept),
            "tool_calls": sum(one.tool_calls for one in kept),
            "tool_errors": sum(one.tool_errors for one in kept),
        } == {key: count or 0 for key, count in expected[name].items()}, name
