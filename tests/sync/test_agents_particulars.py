"""What is particular to one of Gemini CLI, Qwen Code, Copilot CLI, OpenCode and Cursor."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from memtui import Memory
from memtui.trajectories.agents.opencode import OpenCodeDatabase
from tests.other_logs import (
    LOGIN,
    CopilotLog,
    CursorLog,
    GeminiDocument,
    GeminiLog,
    OpenCode2Log,
    OpenCodeLog,
    QwenLog,
)
from tests.sync.helpers import only, traces
from tests.sync.test_other_agents import NEXT, TASK, episodes, said, solved, steps, sync


def execute(path, sql, *values):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(sql, values)


@pytest.mark.parametrize("first", ["document", "lines", "both"])
def test_a_gemini_session_in_both_forms_is_one_trajectory(memory, folders, first):
    document = solved(GeminiDocument, folders.project)
    lines = document.resumed().prompt(NEXT).run("make", "no rule", 2).reply("Written.")
    if first != "both":
        sync(memory, folders, document if first == "document" else lines)
    sync(memory, folders, document, lines)
    kept = only(memory.trajectories.list())
    assert (kept.prompts, kept.tool_calls, kept.tool_errors) == (2, 4, 2)
    assert said(memory, "reply") == ["Rounded.", "Written."]
    assert not any(step.rewound for step in steps(memory))


@pytest.mark.parametrize("clue", ["list", "context", "a call's path", "a known project", "none"])
def test_geminis_project_without_its_marker(memory, folders, clue):
    cwd = str(folders.project) if clue == "a known project" else "/w/else where"
    log = GeminiLog(cwd)
    log.folder, log.marked = "else-where" if clue == "list" else log.hash, False
    if clue == "context":
        log.message("user", f"<session_context>\n- **Workspace Directories:**\n  - {cwd}\n</session_context>")
    log.prompt(TASK).edit("a/b.py") if clue == "a call's path" else log.prompt(TASK)
    path = log.save(folders.user)
    (folders.user / ".gemini/projects.json").write_text(
        json.dumps({"projects": {cwd: "else-where"} if clue == "list" else {}})
    )
    memory.sync()
    assert only(episodes(memory)).project == (str(path.parents[1]) if clue == "none" else cwd)


def test_geminis_marker_is_in_lower_case_on_windows(memory, folders):
    path = GeminiLog("C:\\Users\\Dev\\Shop").prompt(TASK).edit("cart.py").save(folders.user)
    (path.parents[1] / ".project_root").write_text("c:\\users\\dev\\shop")
    memory.sync()
    assert only(episodes(memory)).files_edited == ("cart.py",)


def test_what_gemini_writes_in_the_users_name(memory, folders):
    log = GeminiLog(folders.project).prompt("/stats").prompt("System: Please continue.")
    log.message(
        "user",
        [{"text": "explain @a.py"}, {"text": "\n--- Content from referenced files ---"}, {"text": "x = 1"}],
    )
    log.prompt(
        "I ran the following shell command:\n```sh\nls\n```\n\n"
        "This produced the following result:\n```\na.py\n```"
    )
    log.tool("ask_user", {"questions": [{"question": "Which queue?"}]}, '{"answers": {"0": "Postgres"}}')
    sync(memory, folders, log.prompt("/etc/hosts is wrong"))
    assert said(memory, "prompt") == [
        "explain @a.py",
        "Asked “Which queue”, answered: Postgres",
        "/etc/hosts is wrong",
    ]
    assert [step.output for step in steps(memory) if step.text == "$ ls"] == ["a.py"]


def test_a_programs_own_exit_code_line_is_only_output(memory, folders):
    sync(
        memory,
        folders,
        GeminiLog(folders.project).prompt(TASK).run("cat log", "Exit Code: 3\nand then it passed"),
    )
    assert (steps(memory)[1].error, steps(memory)[1].output) == (False, "Exit Code: 3\nand then it passed")


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Command: make\nOutput: ok\nError: (none)\nExit Code: 0\nSignal: 0\nProcess Group PGID: 7", False),
        ("Output: killed\nSignal: 9\nProcess Group PGID: 7", True),
        ("Output: no\nExit Code: 2", True),
        ("<tool_output_masked>\nno\n[Exit Code: 2]\n\nOutput too large.\n</tool_output_masked>", True),
        ("Command was automatically cancelled because it exceeded the timeout of 5.0 minutes.", True),
    ],
)
def test_how_a_command_of_geminis_ended(memory, folders, output, failed):
    sync(
        memory,
        folders,
        GeminiLog(folders.project).prompt(TASK).tool("run_shell_command", {"command": "make"}, output),
    )
    assert steps(memory)[1].error == failed


def test_a_generic_document_with_info_and_messages_is_not_opencodes(memory, folders):
    messages = [{"role": "user", "content": TASK}, {"role": "assistant", "content": "Done."}]
    (file := folders.user / "run.json").write_text(
        json.dumps({"info": {"cost": 1}, "messages": messages}, indent=2)
    )
    memory.sync([file])
    assert only(memory.trajectories.list()).agent == "generic"


def test_copilots_own_command_and_a_call_id_that_comes_again(memory, folders):
    log = CopilotLog(folders.project).prompt(TASK)
    log.event("tool.user_requested", toolCallId="own", arguments={"command": "ls"})
    for id, output in (("own", "a.py"), ("call_0", "one"), ("call_0", "two")):
        log.event("tool.execution_start", toolCallId=id, toolName="bash", arguments={"command": "ls"})
        log.event("tool.execution_complete", toolCallId=id, success=True, result={"content": output})
    sync(memory, folders, log)
    assert [(step.kind, step.output) for step in steps(memory)[1:]] == [
        ("notice", "a.py"),
        ("tool", "one"),
        ("tool", "two"),
    ]


def test_a_broken_document_or_message_is_named(memory, folders):
    log = solved(GeminiDocument, folders.project)
    (path := log.save(folders.user)).write_bytes(log.data()[:-40])
    assert [problem.file for problem in memory.sync().problems] == [str(path)]
    document = json.loads(log.data())
    path.write_text(json.dumps(document | {"messages": [7, *document["messages"]]}))
    assert [problem.file for problem in memory.sync().problems] == [str(path)]
    assert only(episodes(memory)).outcome.result == "success"


def test_qwens_timers_and_notifications_are_not_the_human(memory, folders):
    log = solved(QwenLog, folders.project)
    log.record("user", {"text": "the task ended"}, subtype="notification", provenance="system")
    sync(memory, folders, log.record("user", {"text": "check the build"}, subtype="cron").reply("Green."))
    assert said(memory, "prompt") == [TASK]
    assert [one.automated for one in episodes(memory)] == [False, True]


@pytest.mark.parametrize("Log", [QwenLog, CopilotLog, OpenCodeLog])
def test_a_fork_counts_only_what_it_adds(memory, folders, Log):
    original, fork = solved(Log, folders.project), Log(folders.project, time="2031-05-05T09:00:00Z")
    copied = json.dumps(original.records[len(fork.records) :]).replace(original.session, fork.session)
    fork.records += json.loads(copied.replace("msg_", "msg_copy"))
    fork.last = fork.records[-1].get("uuid")
    sync(memory, folders, original, fork.prompt(NEXT).reply("Written."))
    assert sorted(one.task for one in memory.trajectories.episodes()) == [NEXT, TASK]


def test_copilots_subagent_works_inside_its_parents_episode(memory, folders):
    log = CopilotLog(folders.project).prompt(TASK)
    log.subagent = "helper"
    log.prompt("round the totals in the cart module").edit("cart.py").run("pytest").reply("I rounded them.")
    log.subagent = ""
    log.event("user.message", content="Go on.", isAutopilotContinuation=True)
    sync(
        memory,
        folders,
        log.event("user.message", content="A skill's text", source="skill-pdf").reply("Done."),
    )
    assert said(memory, "prompt", "reply") == [TASK, "Done."]
    assert only(episodes(memory)).outcome.result == "success"


def test_copilots_long_command_ends_in_a_later_call(memory, folders):
    log = CopilotLog(folders.project).prompt(TASK).edit("cart.py")
    log.tool(
        "bash", {"command": "pytest"}, "..\n<command with shellId: 4 is still running after 30 seconds.>"
    )
    sync(memory, folders, log.reply("Waiting."))
    assert only(episodes(memory)).outcome.result == "unknown"
    log.tool("read_bash", {"shellId": "4"}, "..F\n<shellId: 4 completed with exit code 1>")
    sync(memory, folders, log.reply("Oh."))
    assert [step.text for step in steps(memory) if step.error] == ["pytest"]


@pytest.mark.parametrize("Log", [CopilotLog, OpenCode2Log])
def test_an_unknown_version_is_read_and_named(memory, folders, Log):
    log = solved(Log, folders.project)
    log.version = "9.0.0"
    log.records[0].get("data", {})["version"] = 9
    path = log.save(folders.user)
    problem = only(memory.sync().problems)
    assert problem.file == str(path)
    assert problem.cause.removeprefix(f"session {log.session}: ").startswith("version 9 is newer")
    assert only(episodes(memory)).outcome.result == "success"


@pytest.mark.parametrize(
    ("existing", "found"), [(["a-b/c"], "a-b/c"), (["a/b.c"], "a/b.c"), (["a-b/c", "a/b-c"], "")]
)
def test_cursors_dashed_name_is_looked_up_on_the_disk(memory, folders, existing, found):
    for name in existing:
        (folders.user / name).mkdir(parents=True)
    path = sync(memory, folders, CursorLog(folders.user / existing[0]).prompt(TASK).reply("Done."))
    assert only(episodes(memory)).project == str(folders.user / found if found else path.parents[2])


def test_cursors_calls_settle_an_ambiguous_name(memory, folders):
    for name in ("a-b/c", "a/b-c"):
        (folders.user / name).mkdir(parents=True)
    sync(memory, folders, CursorLog(folders.user / "a/b-c").prompt(TASK).edit("cart.py"))
    assert only(episodes(memory)).project == str(folders.user / "a/b-c")


def test_cursors_times_are_its_prompts_or_else_the_files(memory, folders):
    log = CursorLog(folders.project).prompt(TASK).reply("Done.")
    os.utime(log.save(folders.user), (1_900_000_000, 1_900_000_000))
    memory.sync()
    stamp = "<timestamp>Sunday, May 4, 2031, 6:10 PM (UTC+5:30)</timestamp>"
    sync(memory, folders, log.said("user", type="text", text=f"{stamp}\n<user_query>{NEXT}</user_query>"))
    assert [one.time for one in episodes(memory)] == [1_900_000_000, 1_935_664_800]


def test_cursors_subagent_is_not_the_human(memory, folders):
    parent = CursorLog(folders.project).prompt(TASK)
    sync(memory, folders, parent, CursorLog(folders.project, parent=parent).prompt("look around"))
    own, child = sorted(memory.trajectories.list(), key=lambda kept: kept.parent)
    assert (child.parent, child.prompts) == (own.id, 0)


@pytest.mark.parametrize("Log", [OpenCodeLog, OpenCode2Log])
def test_opencodes_logins_are_never_copied(memory, folders, cli, Log):
    path = sync(memory, folders, solved(Log, folders.project))
    memory.sync([path, path.parent])
    assert cli("backup", folders.home / "backup").code == 0
    assert LOGIN.encode() in path.read_bytes()
    assert (traces(folders.home, LOGIN), bool(traces(folders.home, TASK))) == ([], True)


def test_a_changed_row_is_read_and_its_old_form_kept(memory, folders):
    path = sync(memory, folders, solved(OpenCodeLog, folders.project))
    before = steps(memory)
    execute(
        path, "UPDATE part SET data = replace(data, 'Rounded.', 'Floored.'), time_updated = time_updated + 1"
    )
    assert memory.sync().updated == 1
    assert steps(memory) == [*before[:-1], before[-1]._replace(text="Floored.")]
    assert b"Rounded." in b"".join(memory.trajectories.export(only(memory.trajectories.list()).id))


def test_only_the_sessions_that_changed_are_read(memory, folders, monkeypatch):
    logs = [solved(OpenCodeLog, folders.project, time=f"2031-05-{day:02}T09:00:00Z") for day in range(1, 21)]
    sync(memory, folders, *logs)
    read, records = [], OpenCodeDatabase.records
    monkeypatch.setattr(OpenCodeDatabase, "records", lambda self, id: read.append(id) or records(self, id))
    sync(memory, folders, logs[0].prompt(NEXT))
    assert read == [logs[0].session]


def test_an_undo_that_is_still_pending_and_its_redo(memory, folders):
    log = solved(OpenCodeLog, folders.project)
    log.revert = {"messageID": log.records[0]["info"]["id"]}
    sync(memory, folders, log)
    assert only(episodes(memory)).outcome.reason == "the user rewound it"
    log.revert = None
    sync(memory, folders, log)
    assert only(episodes(memory)).outcome.result == "success"


def test_an_upgraded_database_and_an_export_stay_one_trajectory(memory, folders):
    old = OpenCodeLog(folders.project).prompt(TASK).edit("cart.py").reply("Rounded.")
    sync(memory, folders, old)
    (export := folders.user / "export.json").write_bytes(old.data())
    assert memory.sync([export]).added == 0
    new = OpenCode2Log(folders.project, old.session).prompt(TASK).edit("cart.py").reply("Rounded.")
    del new.records[1]
    for message, earlier in zip(new.records, old.records, strict=True):
        message["id"] = earlier["info"]["id"]
    new.count = 100
    sync(memory, folders, new.prompt(NEXT))
    assert said(memory, "prompt", "reply") == [TASK, "Rounded.", NEXT]


def test_what_opencode_2_adds_to_a_subagents_task_and_to_results(memory, folders):
    log = OpenCode2Log(folders.project, parent=OpenCode2Log())
    log.prompt(f"You are a subagent spawned by another session.\n{TASK}").run(
        "make", "no\nExited with code 2", 2
    )
    log.tool(
        "execute",
        {"code": "tools.memtui.recall()"},
        "an old note",
        metadata={"toolCalls": [{"tool": "memtui.recall"}]},
    )
    sync(memory, folders, log)
    assert [(step.action, step.output) for step in steps(memory)[1:]] == [
        ("run", "Exit code 2\nno"),
        ("own", ""),
    ]
    assert said(memory, "instruction") == [TASK]


def test_a_damaged_row_costs_only_itself(memory, folders):
    log = solved(OpenCodeLog, folders.project)
    row = log.records[-1]["parts"][0]["id"]
    execute(log.save(folders.user), "UPDATE part SET data = '{\"type' WHERE id = ?", row)
    assert row in only(memory.sync().problems).cause
    assert only(episodes(memory)).outcome.result == "success"


@pytest.mark.parametrize(
    ("name", "variable"), [("opencode-dev.db", ""), ("own.db", "own.db"), ("../own.sqlite", "whole")]
)
def test_opencodes_other_databases(folders, monkeypatch, name, variable):
    path = solved(OpenCodeLog, folders.project).save(folders.user)
    moved = path.rename(path.parent / name)
    monkeypatch.setenv("OPENCODE_DB", str(moved) if variable == "whole" else variable)
    with Memory() as memory:
        assert memory.sync().added == 1


def test_what_gemini_answers_is_a_request_whatever_it_starts_with(memory, folders):
    asked = ["/health returns 500 since the deploy", "System: Ubuntu 24.04, and the build crashes there"]
    log = GeminiLog(folders.project).prompt("/stats")
    for text in asked:
        log.prompt(text).reply("Fixed.")
    sync(memory, folders, log)
    assert said(memory, "prompt") == asked


def test_a_command_in_the_background_proves_nothing(memory, folders):
    log = GeminiLog(folders.project).prompt(TASK).edit("cart.py").run("pytest", "1 failed", 1)
    started = "Command is running in background. PID: 55. Initial output:\n"
    sync(memory, folders, log.tool("run_shell_command", {"command": "pytest"}, started).reply("Running."))
    assert only(episodes(memory)).outcome.result == "failure"


def test_a_broken_first_line_costs_gemini_only_that_line(memory, folders):
    path = solved(GeminiLog, folders.project).save(folders.user)
    path.write_bytes(b'{"sessionId": "ab\n' + path.read_bytes().partition(b"\n")[2])
    assert [problem.line for problem in memory.sync().problems] == [1]
    assert [(one.task, one.outcome.result) for one in memory.trajectories.episodes()] == [(TASK, "success")]


def test_a_broken_part_costs_opencode_only_that_part(memory, folders):
    state = {"status": "completed", "input": {"questions": [{}]}, "metadata": {"answers": [None]}}
    broken = {"type": "tool", "tool": "question", "state": state}
    log = OpenCodeLog(folders.project).prompt(TASK)
    log.message("assistant", broken, {"type": "text", "text": "Rounded."}).save(folders.user)
    assert log.session in only(memory.sync().problems).cause
    assert said(memory, "reply") == ["Rounded."]


def test_cursor_says_that_a_check_ran_without_a_result(memory, folders, cli):
    sync(memory, folders, solved(CursorLog, folders.project))
    episode = only(episodes(memory))
    assert episode.outcome[:2] == ("unknown", "`pytest` ran, and the log does not say how it ended")
    assert "`pytest` ran, with no result in the log" in cli("resume", episode.id, "--left-off").out


def test_copies_of_two_cursor_chats_may_have_one_name(memory, folders):
    for folder, task in (("a", TASK), ("b", NEXT), ("c", NEXT)):
        (path := folders.user / folder / "chat.jsonl").parent.mkdir()
        path.write_bytes(CursorLog(folders.project).prompt(task).reply("Done.").data())
        memory.sync([path])
    assert sorted(one.title for one in memory.widened().trajectories.list()) == sorted([TASK, NEXT])


def test_new_work_in_an_old_cursor_chat_has_its_own_day(memory, folders):
    log, then, now = solved(CursorLog, folders.project), 1_900_000_000, 1_904_000_000
    os.utime(log.save(folders.user), (then, then))
    memory.sync()
    os.utime(log.prompt(NEXT).edit("README.md").reply("Written.").save(folders.user), (now, now))
    for rebuild in (False, True):
        memory.importer.sync(rebuild=rebuild)
        assert [one.time for one in episodes(memory)] == [then, now]
        assert only(memory.widened().trajectories.sessions()).last_time == now
