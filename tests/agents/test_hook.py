import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from memtui.agents import hook_log
from memtui.agents.hook import respond
from memtui.errors import BadInput
from memtui.store import journal
from memtui.store.locks import lock
from tests.agents.client import MEMTUI, SIMILAR, TASK, end, event, injected, memtui, prompt, solved, write
from tests.logs import ClaudeLog, CodexLog
from tests.model_server import serving
from tests.support import snapshot, write_config


@contextmanager
def writing(memory, *, shutting_out_readers=False):
    memory.close()
    with closing(sqlite3.connect(memory.scope.db.file, isolation_level=None)) as other:
        if shutting_out_readers:
            other.execute("PRAGMA locking_mode = EXCLUSIVE")
        other.execute("BEGIN EXCLUSIVE")
        yield


def causes(folders):
    return [fault.cause for fault in hook_log.faults(folders.home)]


def test_a_similar_prompt_gets_its_payload_once_in_each_session(folders, memory, past):
    text = prompt(folders.project, SIMILAR)

    assert text.startswith("[memtui]") and "upload/retry.py" in text
    assert prompt(folders.project, SIMILAR) == ""
    assert prompt(folders.project, SIMILAR, "tomorrow", turn_id="t1") == text
    logged = [(given.session, given.via, given.task, given.text) for given in memory.handovers.recent()]
    assert logged == [("tomorrow", "hook", SIMILAR, text), ("today", "hook", SIMILAR, text)]
    assert causes(folders) == []


def test_a_repeated_task_does_not_get_the_next_best_sources(folders, memory, past):
    for number in range(6):
        write(folders, solved(folders.project, file=f"upload/part{number}.py"))
    memory.sync()
    assert prompt(folders.project, SIMILAR)
    assert prompt(folders.project, SIMILAR.upper() + "\n") == ""
    assert prompt(folders.project, TASK)


def test_hooks_that_run_at_once_inject_once(folders, memory, past):
    with ThreadPoolExecutor(3) as pool:
        texts = list(pool.map(lambda _: prompt(folders.project, SIMILAR), range(3)))
    assert sum(map(bool, texts)) == len(memory.handovers.recent()) == 1


def test_a_prompt_that_is_no_task_or_is_unrelated_gets_nothing(folders, memory, past):
    write(folders, solved(folders.project).prompt("ok").reply("Sure.").prompt("continue").reply("Done."))
    memory.sync()
    notification = f"<task-notification>{SIMILAR}</task-notification>"
    for text in ("ok", "continue", "계속해", "what is the capital of Peru?", " ", notification):
        assert prompt(folders.project, text) == "", text
    assert memory.handovers.recent() == []


def test_the_current_session_and_other_projects_are_never_sources(folders, past):
    assert prompt(folders.project, SIMILAR, past.session) == ""
    assert prompt(folders.user, SIMILAR) == ""
    assert "in project shop" in prompt(folders.user, SIMILAR, "today", "--all")


def test_a_payload_fits_both_clients_whatever_the_budget(folders, memory, past):
    write_config(folders, "[hook]\ndeadline = 50\n[curator]\nbudget = 50000\n")
    for session in range(3):
        log = solved(folders.project)
        for step in range(150):
            log.run(
                f"./upload --retry {session}.{step} --gateway timeout-{step}", "backoff failed", error=True
            )
            log.reply(
                f"The upload retry {session}.{step} hit a gateway timeout, 재시도 간격 {step}을 늘렸다."
            )
        write(folders, log.run("pytest", "4 passed"))
    memory.sync()

    text = prompt(folders.project, SIMILAR + " log line" * 100_000 + SIMILAR) or prompt(
        folders.project, SIMILAR
    )

    assert 0 < len(text.encode()) <= 10_000


@pytest.mark.parametrize(
    ("args", "stdin"),
    [
        (["hook"], b""),
        (["hook"], b"\xff\x00{"),
        (["hook"], b"[1]"),
        (["hook"], b'{"hook_event_name": "UserPromptSubmit", "prompt": 5, "cwd": null}'),
        (["hook", "--bogus"], None),
        (["hook", "--dir"], None),
        (["--bogus", "hook"], None),
        (["--dir", "missing", "hook"], None),
    ],
)
def test_bad_input_is_a_silent_success_that_doctor_can_show(folders, args, stdin):
    good = event("UserPromptSubmit", folders.project, prompt=SIMILAR)
    assert injected(memtui(*args, stdin=good if stdin is None else stdin)) == ""
    assert len(causes(folders)) == 1


@pytest.mark.parametrize("broken", ["config.toml", "memtui.sqlite"])
def test_a_broken_config_or_store_is_silent_too(folders, broken):
    folders.home.mkdir()
    (folders.home / broken).write_text("= not what it should be" * 50)
    assert prompt(folders.project, SIMILAR) == ""
    assert broken in causes(folders)[0]


def test_a_home_that_cannot_be_made_is_silent_too(folders):
    folders.home.write_text("a file")
    assert prompt(folders.project, SIMILAR) == ""


def test_the_hook_is_in_the_help_and_takes_global_options(folders, memory, past):
    assert b"MEMTUI_HOOK=off" in memtui("hook", "--help").stdout
    memory.project.memory_dir.mkdir(parents=True, exist_ok=True)
    stdin = event("UserPromptSubmit", folders.project, prompt=SIMILAR)
    assert injected(memtui("--dir", memory.project.memory_dir, "hook", stdin=stdin))
    assert injected(memtui("--read-only", "hook", stdin=stdin.replace(b"today", b"other"))) == ""


def test_a_database_locked_against_readers_gets_nothing(folders, memory, past):
    with writing(memory, shutting_out_readers=True):
        assert prompt(folders.project, SIMILAR) == ""
    assert "another memtui process" in causes(folders)[0]


def test_a_locked_database_gets_nothing_and_logs_no_hand_over(folders, memory, past):
    with writing(memory):
        assert prompt(folders.project, SIMILAR) == ""
    assert memory.handovers.recent() == []
    assert prompt(folders.project, SIMILAR)


def test_a_running_sync_loses_no_hand_over_and_repeats_no_source(folders, memory, past):
    with lock(folders.home, "sync"):
        assert prompt(folders.project, SIMILAR)
        assert prompt(folders.project, SIMILAR) == ""
    assert len(memory.handovers.recent()) == 1

    end(past, None)

    assert list((folders.home / "handovers").iterdir()) == []
    assert len(memory.handovers.recent()) == 1


def test_input_that_never_ends_is_given_up_on(folders):
    with subprocess.Popen([*MEMTUI, "hook"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.wait() == 0
        assert process.stdout.read() == b""
    assert causes(folders) == ["stopped at the deadline"]


@pytest.mark.parametrize(
    "stuck",
    [
        "import re; re.match('(a+)+$', 'a' * 99 + 'b')",
        "import sqlite3; a, b = (sqlite3.connect('db', timeout=999) for _ in 'ab'); "
        "a.execute('BEGIN EXCLUSIVE'); b.execute('BEGIN EXCLUSIVE')",
    ],
)
def test_the_deadline_ends_work_that_never_returns(stuck):
    script = (
        "import os; from memtui.agents.hook import Deadline\n"
        "with Deadline(999, lambda: os.write(1, b'late')) as deadline:\n"
        f"    deadline.move(0.2); {stuck}"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ran.returncode, ran.stdout) == (0, b"late")


@pytest.mark.parametrize("config", ["[hook]\nenabled = false", "[sync]\nexclude = ['shop']", None])
def test_when_off_or_excluded_it_neither_injects_nor_archives(folders, memory, past, monkeypatch, config):
    write_config(folders, config) if config else monkeypatch.setenv("MEMTUI_HOOK", "off")
    log = solved(folders.project, "Tidy the changelog")

    assert prompt(folders.project, SIMILAR) == ""
    end(log, write(folders, log))

    assert memory.trajectories.of_session(log.session) == []


def test_it_never_asks_a_model(folders, past, monkeypatch):
    write_config(folders, "[hook]\ndeadline = 50\n[curator]\ndefault = 'claude'\n[model]\njudge = true")
    log = ClaudeLog(folders.project).prompt("Explain the cart").reply("It holds items.")
    with serving(monkeypatch) as server:
        assert prompt(folders.project, SIMILAR)
        end(log, write(folders, log))
        assert server.prompts == []


@pytest.mark.parametrize("client", [ClaudeLog, CodexLog])
def test_the_end_of_a_turn_archives_and_indexes_that_log_alone(folders, memory, client):
    write_config(folders, "[hook]\ndeadline = 50\n")
    write(folders, solved(folders.project, "Something else"))
    log = solved(folders.project, client=client)
    path = write(folders, log)

    end(log, path if client is ClaudeLog else None)

    [kept] = memory.trajectories.list()
    assert b"".join(memory.trajectories.export(kept.id)) == path.read_bytes()
    assert [hit.title for hit in memory.search("gateway backoff")] == [TASK]


def test_the_end_of_a_session_archives_too_and_the_click_command_is_the_same_hook(folders, memory, past):
    log = solved(folders.project, "Tidy the changelog")
    stdin = event("SessionEnd", folders.project, log.session, transcript_path=str(write(folders, log)))
    unhurried = (
        "import memtui.agents.hook as hook, memtui.cli.main as cli; hook.SESSION_END_SECONDS = 50; cli.run()"
    )

    for flags, archived in ((["--bogus"], 0), (["--home", str(folders.home)], 1)):
        ran = subprocess.run(
            [sys.executable, "-c", unhurried, "hook", *flags], input=stdin, capture_output=True
        )
        assert (injected(ran), len(memory.trajectories.of_session(log.session))) == ("", archived)


def test_a_log_left_pending_by_a_busy_store_is_taken_up_by_the_next_hook(folders, memory, past):
    first, second = solved(folders.project, "Tidy the changelog"), solved(folders.project, "Bump the version")
    with lock(folders.home, "sync"), writing(memory):
        end(first, write(folders, first))
    assert memory.trajectories.of_session(first.session) == []

    end(second, write(folders, second))

    assert memory.trajectories.of_session(first.session) and memory.trajectories.of_session(second.session)


def test_an_injected_payload_is_neither_indexed_nor_a_lesson(folders, memory, past):
    text = prompt(folders.project, SIMILAR) + "\nAlways feed the zebrafish before a deploy."
    for day, client in enumerate([ClaudeLog, CodexLog, ClaudeLog, CodexLog], 1):
        log = client(folders.project, time=f"2020-05-0{day}T09:00:00Z").prompt(f"Chore {day}").inject(text)
        write(folders, log.reply("Done."))
    memory.sync()
    memory.dream()

    assert memory.search("zebrafish") == []
    assert not any("zebrafish" in theme.text for theme in (*memory.queue.list(), *memory.queue.held()))


def test_it_never_recovers_a_killed_change(folders, memory, past):
    folder = memory.project.memory_dir
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "half.md").write_text("upload retry")
    edit = journal.FileEdit("half.md", folder / "half.md", None, b"upload retry")
    journal.begin(memory.scope.db, memory.project.key, folder, "Create half", [edit], [])

    prompt(folders.project, SIMILAR)
    end(past, write(folders, past.prompt("thanks")))

    assert snapshot(folder) == {"half.md": b"upload retry"}
    assert len(memory.history.recover()) == 1


@pytest.mark.parametrize("name", ["UserPromptSubmit", "Stop"])
def test_it_imports_nothing_heavy_and_leaves_no_process(folders, memory, past, name):
    memory.history.apply(memory.notes.plan_create("Upload retry", "A gateway timeout needs backoff."))
    path = write(folders, past.prompt("Tidy the changelog").reply("Done."))
    stdin = event(name, folders.project, prompt=SIMILAR, transcript_path=str(path))
    command = [sys.executable, "-X", "importtime", "-m", "memtui", "hook"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        out, err = process.communicate(stdin)

    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in err.decode().splitlines()}
    assert "tantivy" in imported and (name == "Stop" or json.loads(out))
    assert not imported & {"textual", "anthropic", "mcp", "numpy", "click", "rich", "yaml"}
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_the_fault_log_is_private_bounded_and_free_of_secrets(folders):
    secret = "sk-ant-" + "api03-" + "a1B2" * 10
    log = hook_log.HookLog(folders.home)
    for number in range(400):
        log.fault(BadInput(f"fault {number} with {secret}\n" + "x " * 5_000))

    files = snapshot(folders.home)
    assert sum(map(len, files.values())) < 2.1 * hook_log.LARGEST_LOG
    assert not any(secret.encode() in content for content in files.values())
    assert causes(folders)[-1].startswith("fault 399 ")
    assert hook_log.log_file(folders.home).stat().st_mode & 0o077 == 0


def test_a_note_that_only_claude_code_loads_is_handed_to_other_agents(folders, memory, past):
    rule = "Regenerate the protobuf stubs with buf after editing any schema file."
    memory.history.apply(memory.notes.plan_create("protobuf stubs", rule, description=rule))
    task = "edit the protobuf schema file and regenerate the stubs"
    asked = {"hook_event_name": "UserPromptSubmit", "session_id": "claude", "prompt": task}
    assert respond(memory, asked) is None
    assert rule in respond(memory, asked | {"turn_id": "1", "session_id": "codex"}).text
