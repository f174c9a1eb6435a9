"""Sessions that are rows of a database, with OpenClaw's as the example."""

import json
import random
import sqlite3
import time

import pytest
import zstandard

from memtui.sync import sources
from memtui.sync.merging import changes
from memtui.trajectories.agents.openclaw import OpenClawDatabase
from tests.openclaw import LOGIN, ClawDatabase, ClawSession
from tests.support import snapshot
from tests.sync.helpers import exported, found, only, save, session, tasks, traces

TASK = "fix the flaky upload test"


@pytest.fixture
def store(folders):
    made = ClawDatabase(folders.openclaw)
    yield made
    made.sql.close()


@pytest.fixture
def claw(folders):
    log = ClawSession("s1", folders.project).prompt(TASK).run("pytest", "E  TimeoutError " * 400, 1)
    return log.edit("upload.py").run("pytest", "3 passed").reply("Done.")


def steps(memory):
    library = memory.trajectories
    return [step for episode in library.episodes()[::-1] for step in library.steps(episode)]


def calls(memory):
    return [(step.tool, step.text, step.error) for step in steps(memory) if step.kind == "tool"]


def test_rows_in_the_write_ahead_log_are_read_and_logins_are_not(memory, folders, store, claw):
    store.save(claw)
    store.sql.execute("BEGIN IMMEDIATE")
    store.sql.execute("DELETE FROM transcript_events")
    report = memory.sync()
    assert (report.added, report.problems, report.notices) == (1, (), ())
    episode = only(memory.trajectories.episodes())
    assert (episode.task, episode.outcome.result, episode.files_edited) == (TASK, "success", ("upload.py",))
    assert calls(memory) == [
        ("exec", "pytest", True),
        ("edit", "upload.py", False),
        ("exec", "pytest", False),
    ]
    assert steps(memory)[2].diff == "--- a/upload.py\n+++ b/upload.py\n@@ -7,1 +7,1 @@\n-a\n+b"
    lines = exported(memory).splitlines(keepends=True)
    assert b"".join(lines[:1] + lines[2:]) == claw.data()
    assert not traces(folders.home, LOGIN)


def test_a_closed_database_gets_no_file_beside_it(memory, folders, store, claw):
    store.save(claw)
    store.sql.close()
    before = snapshot(folders.openclaw)
    assert memory.sync().added == 1
    assert snapshot(folders.openclaw) == before


def test_a_closed_database_that_is_written_meanwhile_is_read_again(memory, store, claw, monkeypatch):
    store.save(claw)
    store.sql.close()
    records = OpenClawDatabase.records

    def write_first(source, name):
        monkeypatch.setattr(OpenClawDatabase, "records", records)
        store.sql = sqlite3.connect(store.path, isolation_level=None)
        store.save(claw.prompt("now document the coupon rules in the readme " * 80))
        store.sql.close()
        return records(source, name)

    monkeypatch.setattr(OpenClawDatabase, "records", write_first)
    assert memory.sync().problems == ()
    assert len(tasks(memory)) == 2


def test_an_unchanged_database_is_not_opened(memory, store, claw, monkeypatch):
    store.save(claw)
    memory.sync()
    monkeypatch.delattr(sources, "open_source")
    assert not memory.sync().changed


def test_only_new_and_rewritten_rows_are_stored_and_ids_stay(memory, store, claw):
    store.save(claw)
    memory.sync()
    episode, before = only(memory.trajectories.episodes()), steps(memory)
    memory.trajectories.mark(episode.id, "failure")
    claw.records[-1]["message"]["content"] = "Done, with a quokka."
    del claw.records[1]
    store.save(claw.prompt("now document the coupon rules in the readme"))
    report = memory.sync()
    assert (report.added, report.updated) == (0, 1)
    assert report.copied < 600
    assert [step.line for step in steps(memory)[:-1]] == [step.line for step in before]
    assert found(memory, "quokka") == [episode.id]
    assert memory.trajectories.episode(episode.id).outcome.by == "human"
    assert "quokka" in memory.trajectories.raw(episode, before[-1])
    assert b'"Done."' in exported(memory)
    assert b"quokka" in exported(memory, file="revisions.jsonl")
    store.save(claw)
    assert memory.sync().copied == memory.sync(rebuild=True).copied == 0


@pytest.mark.parametrize("seed", range(20))
def test_any_series_of_rewrites_keeps_each_record_on_its_line(seed):
    chance, archived, rows, lines = random.Random(seed), [], {}, {}
    for _ in range(15):
        for key in chance.sample(range(12), 4):
            rows[key] = b'{"id":"%d","n":%d}\n' % (key, chance.randrange(3))
        rows.pop(chance.randrange(12), None)
        present = chance.sample(list(rows.values()), len(rows))
        added, revised = changes(archived, present, lambda record: record["id"])
        assert {*added, *revised.values()} == set(present) - set(archived)
        archived = [revised.get(number, line) for number, line in enumerate(archived, 1)] + added
        assert all(
            lines.setdefault(key, archived.index(row)) == archived.index(row) for key, row in rows.items()
        )


@pytest.mark.parametrize("order", ["file first", "together", "database first"])
def test_a_file_that_moved_into_the_database_is_one_trajectory(memory, folders, store, claw, order):
    file = folders.openclaw / "agents/main/session-sqlite-import-archive/x.jsonl.imported-1798000000"
    file.parent.mkdir()
    old = claw.data().replace(b'"version": 4', b'"version": 3').replace(b"Done.", b"Stale.")
    claw.prompt("now document the coupon rules in the readme")
    writes = [lambda: file.write_bytes(old), lambda: store.save(claw)]
    for write in writes[::-1] if order == "database first" else writes:
        write()
        assert order == "together" or not memory.sync().problems
    memory.sync()
    assert memory.sync(rebuild=True).copied == 0
    assert only(memory.trajectories.list()).source == str(store.path)
    assert [step.text for step in steps(memory) if step.kind == "reply"] == ["Done."]
    assert len(tasks(memory)) == 2
    assert traces(folders.home, "Stale.")


def test_a_record_of_model_calls_is_no_trajectory(memory, folders):
    log = session(folders)
    record = save(log, folders).with_suffix("") / "subagents/model-calls/calls.jsonl.record"
    record.parent.mkdir(parents=True)
    record.write_bytes(log.subagent("a1", "summarise").data())
    assert (memory.sync().added, memory.sync(folders.claude).added) == (1, 0)


@pytest.mark.parametrize(
    ("fault", "said"),
    [("locked", "locked"), ("zeroed", "damaged"), ("cut", "damaged"), ("other tables", "version 40")],
)
def test_an_unusable_database_is_named_and_the_rest_syncs(
    memory, folders, store, claw, monkeypatch, fault, said
):
    monkeypatch.setattr(sources, "_PATIENCE", 0)
    store.save(claw)
    save(session(folders), folders)
    if fault == "locked":
        store.sql.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    elif fault == "other tables":
        store.sql.executescript("PRAGMA user_version = 40; ALTER TABLE transcript_events RENAME TO events")
    else:
        store.sql.close()
        store.path.write_bytes(bytes(8192) if fault == "zeroed" else store.path.read_bytes()[:5000])
    report = memory.sync()
    assert (report.added, only(report.problems).file) == (1, str(store.path))
    assert said in only(memory.sync().problems).cause


def test_a_newer_version_and_a_damaged_row_are_named_and_the_rest_is_read(memory, store, claw):
    store.save(claw)
    store.sql.executescript(
        "PRAGMA user_version = 24; UPDATE transcript_events SET event_zstd = x'00' WHERE event_json IS NULL"
    )
    report = memory.sync()
    assert "version 24" in only(report.notices).cause
    assert only(report.problems).cause == "session s1: row 4 is damaged"
    assert tasks(memory) == [TASK]


def test_a_named_database_is_known_by_its_content(memory, folders, store, claw):
    store.save(claw)
    store.sql.close()
    copy = store.path.rename(folders.user / "backup #1?")
    assert memory.sync(copy).added == 1
    assert not memory.sync(copy).changed


def test_a_forgotten_session_goes_with_its_revisions_and_stays_away(memory, folders, store, claw):
    for word in ("wombat", "quokka"):
        claw.records[-1]["message"]["content"] = word
        store.save(claw)
        memory.sync()
    memory.forgetting.forget(memory.forgetting.plan([only(memory.trajectories.list()).id]))
    store.save(claw.reply("More."))
    assert memory.sync().forgotten == 1
    assert not traces(folders.home, "wombat") + traces(folders.home, "quokka")


def test_the_hook_takes_in_its_own_session_only(memory, folders, store, claw):
    path = store.save(claw, ClawSession("s2", folders.project, "agent:main:other").prompt("order the flour"))
    assert memory.importer.sync_log(path, time.monotonic() + 60, "s1")
    assert tasks(memory) == [TASK]
    assert not memory.importer.sync_log(path, 0, "s2")
    store.save(claw.prompt("now document the coupon rules in the readme"))
    assert memory.importer.sync_log(path, time.monotonic() + 60, "s1")
    assert len(tasks(memory)) == 3
    assert found(memory, "flour")


@pytest.mark.parametrize("by", ["sync", "hook"])
def test_a_rewind_marks_the_undone_work_and_counts_nothing_twice(memory, store, claw, by):
    kept = claw.leaf
    store.save(claw.prompt("now document the coupon rules in the readme").edit("WRONG.md").reply("Written."))
    memory.sync()
    path = store.save(claw.rewound_to(kept, "s2").prompt("now list the trays in the docs").edit("docs.md"))
    if by == "hook":
        assert memory.importer.sync_log(path, time.monotonic() + 60, "s2")
    else:
        memory.sync()
    assert [step.kind for step in steps(memory) if step.rewound] == ["prompt", "tool", "reply"]
    edited = [file for episode in memory.trajectories.episodes() for file in episode.files_edited]
    assert edited == ["docs.md", "upload.py"]


def test_a_rewind_in_a_file_is_read_from_the_tree(memory, folders, claw):
    kept = claw.leaf
    claw.prompt("now document the coupon rules").edit("WRONG.md").leaf = kept
    (file := folders.user / "s1.jsonl").write_bytes(claw.prompt("now list the trays").data())
    memory.sync(file)
    assert [step.text for step in steps(memory) if step.rewound] == [
        "now document the coupon rules",
        "WRONG.md",
    ]


def test_a_subagent_joins_the_call_that_started_it(memory, folders, store, claw):
    key = "agent:main:subagent:7"
    claw.call("sessions_spawn", {"task": "count the trays"}, "accepted", {"childSessionKey": key})
    claw.prompt("There are nine.", provenance={"kind": "inter_session", "sourceTool": "subagent_announce"})
    child = ClawSession("s2", folders.user, key, spawned_by="agent:main:main").prompt(
        "[Subagent Context] Complete the current [Subagent Task]; go.\n\n[Subagent Task]\n\ncount the trays"
        "\n\nBegin. Execute the assigned task to completion."
    )
    store.save(claw, child.reply("Nine."))
    memory.sync()
    delegated, own = memory.trajectories.episodes()
    assert (delegated.task, delegated.delegated, own.task) == ("count the trays", True, TASK)
    assert memory.trajectories.trajectory(delegated.trajectory).parent == own.trajectory
    assert [step.subagent for step in steps(memory) if step.subagent] == [delegated.trajectory]


def test_nested_and_background_calls_read_as_what_ran(memory, folders, store):
    claw = ClawSession("s1", folders.project).prompt(TASK)
    asked = ("memtui__search", {"query": "upload"}, "an old hit", None)
    claw.call("tool_call", {"id": asked[0], "args": asked[1]}, '{"text": "an old hit"}', nested=[asked])
    ran = ("exec", {"command": "make"}, "no rule", {"exitCode": 2})
    claw.call("exec", {"code": "await tools.exec({command: 'make'})"}, "done", nested=[ran])
    claw.call("exec", {"command": "pytest"}, "still running", {"status": "running", "sessionId": "p"})
    claw.call(
        "process", {"action": "poll"}, "1 failed", {"status": "failed", "sessionId": "p", "exitCode": 1}
    )
    store.save(claw)
    memory.sync()
    assert calls(memory) == [
        ("memtui__search", "query: upload", False),
        ("exec", "make", True),
        ("exec", "pytest", True),
        ("process", "action: poll", False),
    ]
    assert not found(memory, "old hit")


@pytest.mark.parametrize(
    ("text", "provenance", "words"),
    [
        ("[OpenClaw heartbeat poll]", None, []),
        ("Always check the oven", {"kind": "internal_system"}, []),
        ("Always check the oven", {"kind": "inter_session", "sourceTool": "sessions_send"}, []),
        ("System: [2031-05-04 08:00:00 UTC] Gateway connected.", None, []),
        ("System: [2031-05-04 08:00:00 UTC] Gateway connected.\n\ncheck the oven", None, ["check the oven"]),
        ("[Sun 2031-05-04 08:00 UTC] check the oven", {"kind": "external_user"}, ["check the oven"]),
        (
            "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nx\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>\nhello",
            None,
            ["hello"],
        ),
    ],
)
def test_the_gateways_words_are_not_the_humans(memory, folders, store, text, provenance, words):
    store.save(ClawSession("s1", folders.project).prompt(text, provenance=provenance).reply("OK"))
    memory.sync()
    assert [step.text for step in steps(memory) if step.kind == "prompt"] == words
    assert only(memory.trajectories.episodes()).automated == (not words)


@pytest.mark.parametrize("in_file", [False, True])
def test_a_session_in_cold_storage_is_read(memory, folders, store, claw, in_file):
    rows = ({"kind": "event", "row": {"event_json": json.dumps(record)}} for record in claw.records)
    packed = zstandard.compress("\n".join(map(json.dumps, [{"kind": "header"}, *rows])).encode())
    if in_file:
        (cold := folders.openclaw / "agents/main/sessions/cold").mkdir(parents=True)
        (cold / "a.jsonl.zst").write_bytes(packed)
    row = ("s1", "a.jsonl.zst", None if in_file else packed)
    store.sql.execute("INSERT INTO session_transcript_cold_archives VALUES (?, ?, ?)", row)
    assert memory.sync().problems == ()
    assert tasks(memory) == [TASK]


def test_a_session_whose_pack_is_lost_is_copied_again(memory, folders, store, claw):
    store.save(claw)
    memory.sync()
    before = exported(memory)
    only((folders.home / "archive").iterdir()).unlink()
    report = memory.sync()
    assert (report.repaired, report.problems, exported(memory)) == (1, (), before)
    assert (memory.sync().changed, memory.sync().problems) == (False, ())
