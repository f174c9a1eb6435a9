"""A backup restores on an empty machine, and merges into a used one without overwriting anything."""

import os
import shutil
import signal
import time
from datetime import date
from pathlib import Path

import pytest

from memtui import Memory
from memtui.backup import file as backup_file
from memtui.errors import MemtuiError
from memtui.store import copies
from tests.notes.samples import write
from tests.support import snapshot, write_config
from tests.sync.helpers import exported, flip, found, more, only, python, session, tasks, traces
from tests.sync.test_faults import killed_after

NOTES = {"MEMORY.md": "- [Tabs](tabs.md)\n- [Old](old.md)\n", "tabs.md": "Use tabs.\r\n", "old.md": "Old.\n"}
MESSAGES = [{"role": "assistant", "content": "go to the fridge"}]


def archived(memory):
    library = memory.widened().trajectories
    return {
        (log.id, file.name, file.version): b"".join(
            library.export(log.id, log.project, file=file.name, version=file.version)
        )
        for log in library.list()
        for file in library.files(log.id, log.project)
    }


def row_counts(memory):
    db = memory.scope.db
    tables = {row[0] for row in db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}
    return {table: db.row(f"SELECT count(*) FROM {table}")[0] for table in tables}


@pytest.fixture
def laptop(machine, tmp_path):
    """A machine with some of everything, and its backup."""
    folders, memory = machine("laptop")
    write(memory.project.memory_dir, NOTES | {"메모/깊은.md": "깊다.\n"})
    os.utime(memory.project.memory_dir / "tabs.md", (1e9, 1e9))
    for day in (1, 2, 3):
        log = session(folders, "moor the airship", time=f"2031-05-0{day}T09:00:00Z")
        log.prompt("No, always moor the airship before a storm.").edit("moor.py").reply("Moored.")
        log.subagent("a1", "find the ropes").write(folders.claude)
        write(log.write(folders.claude).with_suffix(""), {"tool-results/b1.txt": "long output"})
    (gone := session(folders, "polish the zorblax")).write(folders.claude)
    memory.sync()
    memory.forgetting.forget(memory.forgetting.plan([gone.session]))
    for success in (False, True):
        memory.record("cool an egg", MESSAGES, success, id="egg")
    memory.trajectories.mark(found(memory, "airship")[0], "failure", "it drifted")
    memory.handovers.rate(memory.curate("moor the airship").id, True)
    memory.dream(date(2031, 5, 4))
    memory.queue.reject([memory.queue.list()[0].id])
    memory.history.apply(memory.notes.plan_prune(["old.md"]))
    memory.set_preference("theme", "dark")
    write_config(folders, "[curator]\nbudget = 321\n")
    return folders, memory, memory.backup(tmp_path / "laptop.zip").file


def test_everything_comes_back_on_an_empty_machine_with_other_paths(laptop, machine):
    old_folders, old, file = laptop
    logs, notes, episodes = archived(old), snapshot(old.project.memory_dir), old.trajectories.episodes()
    folders, memory = machine("desk", without=old_folders)
    report = memory.restore(file)
    assert (report.added, report.notes, report.problems, report.notices) == (7, 3, (), ())
    assert (archived(memory), snapshot(memory.project.memory_dir)) == (logs, notes)
    assert (memory.project.memory_dir / "tabs.md").stat().st_mtime == 1e9
    assert memory.trajectories.episodes() == [e._replace(project=memory.project.key) for e in episodes]
    assert found(memory, "airship")
    assert only(memory.handovers.recent()).helpful
    assert (len(memory.diary.entries()), memory.queue.list(), memory.preference("theme")) == (1, [], "dark")
    assert "321" in memory.locations.config_file.read_text()
    assert memory.sync([old_folders.claude]).added == 0

    memory.history.undo(memory.history.list()[1].id)
    assert (memory.project.memory_dir / "old.md").read_text() == "Old.\n"
    assert not (old.project.memory_dir / "old.md").exists()
    memory.history.undo(memory.history.list()[2].id)
    assert "airship" in only(memory.queue.list()).text
    memory.forgetting.forget(memory.forgetting.plan(project=memory.project.key))
    assert traces(folders.home, "storm") == []


def test_every_table_is_restored_or_rebuilt(laptop, machine):
    """A new table needs a place in `store/merging.py`, or in `copies.REBUILT`."""
    source = Path(copies.__file__).with_name("merging.py").read_text()
    elsewhere = {"sqlite_sequence", "chunks", "packs", "note_states", "note_folders", "repository_remotes"}
    elsewhere |= {"team_shares", "team_sent"}  # one machine's; a team is joined again
    elsewhere.add("pulled")  # comes from the team's server again
    assert [
        t for t in row_counts(laptop[1]).keys() - copies.REBUILT - elsewhere if f'"{t}"' not in source
    ] == []


@pytest.mark.parametrize("where", ["laptop", "desk"])
def test_restoring_again_adds_nothing(laptop, machine, where):
    folders, memory = machine(where, without=laptop[0] if where == "desk" else None)
    if where == "desk":
        memory.restore(laptop[2])
    before = row_counts(memory), snapshot(folders.claude), snapshot(folders.home / "archive")
    report = memory.restore(laptop[2])
    assert (report.added, report.updated, report.notes, report.set_aside) == (0, 0, 0, ())
    assert (row_counts(memory), snapshot(folders.claude), snapshot(folders.home / "archive")) == before


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("sync.archive", "ArchiveWriter.append"),
        ("store.merging", "RowMerger._changes"),
        ("notes.history", "_install"),
        ("store.episodes", "replace"),
    ],
)
def test_a_killed_restore_is_finished_by_the_next(laptop, machine, module, name):
    logs, notes = archived(laptop[1]), snapshot(laptop[1].project.memory_dir)
    _, memory = machine("desk", without=laptop[0])
    code = killed_after(module, name) + f"memory.restore({str(laptop[2])!r})"
    assert python(code).returncode == -signal.SIGKILL
    assert memory.restore(laptop[2]).problems == ()
    assert (archived(memory), snapshot(memory.project.memory_dir)) == (logs, notes)
    assert [e.outcome.reason for e in memory.trajectories.episodes() if e.outcome.by == "human"] == [
        "it drifted"
    ]


def test_two_machines_histories_are_joined(machine, tmp_path):
    there, old = machine("laptop")
    ahead, behind, rewritten, unwanted, dropped = (
        session(there, task) for task in ("ahead", "behind", "rewritten", "polish the zorblax", "dropped")
    )
    start = tmp_path / "start"
    paths = [log.write(start) for log in (ahead, behind, rewritten, unwanted, dropped)]
    for log in (more(ahead), behind, rewritten, unwanted, dropped, session(there, "only there")):
        log.write(there.claude)
    old.sync()
    old.forgetting.forget(old.forgetting.plan([dropped.session]))
    old.record("their egg", MESSAGES, id="egg")
    old.trajectories.mark(marked := found(old, "behind")[0], "failure")
    assert old.curate("polish the zorblax").sources
    write(old.project.memory_dir, {"tabs.md": "Use tabs.\n", "theirs.md": "Theirs.\n"})
    file = old.backup(tmp_path).file

    here, memory = machine("desk", without=there)
    more(behind).write(start)
    paths[2].write_bytes(rewritten.data().replace(b"rewritten", b"otherwise"))
    memory.sync([start])
    everything = memory.widened()
    everything.forgetting.forget(everything.forgetting.plan([unwanted.session]))
    everything.trajectories.mark(marked, "success")
    memory.record("our egg", MESSAGES, id="egg")
    write(memory.project.memory_dir, {"tabs.md": "Use spaces.\n"})
    before = archived(memory)

    report = memory.restore(file)
    after = archived(memory)
    assert (report.added, report.updated, report.forgotten, report.notes) == (3, 1, 1, 1)
    assert all(after[name].startswith(data) for name, data in before.items())
    assert {ahead.data(), behind.data(), rewritten.data(), dropped.data()} <= set(after.values())
    assert b"their egg" in exported(memory, "egg~2")
    assert everything.trajectories.episode(marked).outcome.result == "success"
    assert traces(here.home, "zorblax") == []
    assert snapshot(memory.project.memory_dir) == {"tabs.md": b"Use spaces.\n", "theirs.md": b"Theirs.\n"}
    assert only(report.set_aside).read_text() == "Use tabs.\n"
    more(dropped).write(start)
    assert memory.sync([start]).updated == 1
    assert memory.restore(file).added == 0


def test_a_backup_repairs_what_has_no_original(laptop):
    folders, memory, file = laptop
    logs = archived(memory)
    shutil.rmtree(folders.claude)
    shutil.rmtree(folders.home / "archive")
    assert memory.sync().problems
    report = memory.restore(file)
    assert (report.repaired, report.added, report.problems) == (7, 0, ())
    assert archived(memory) == logs


def test_a_damaged_archive_is_backed_up_with_its_hole_named(machine, tmp_path, cli):
    there, old = machine("laptop")
    logs = [session(there, "moor the airship"), session(there)]
    for log in logs:
        old.sync([path := log.write(there.claude)])
        path.unlink()
    flip(only((there.home / "archive").iterdir()), 600)
    ran = cli("backup", tmp_path / "b.zip")
    assert (ran.code, "damaged, which affects 1 log" in ran.err) == (1, True)
    _, memory = machine("desk", without=there)
    assert memory.restore(tmp_path / "b.zip").problems
    assert (exported(memory, logs[1].session), len(found(memory, "airship"))) == (logs[1].data(), 1)
    with pytest.raises(MemtuiError, match="missing"):
        exported(memory, logs[0].session)


def test_each_kind_of_memory_folder_finds_its_place(machine, tmp_path, cli):
    there, old = machine("laptop")
    write(
        there.openclaw / "workspace", {"MEMORY.md": "a", "memory/2031-05-04.md": "b", "repo/README.md": "c"}
    )
    write(there.claude / "projects" / "-srv-app" / "memory", {"app.md": "d"})
    for folder in (there.user / "wiki", tmp_path / "team"):
        with Memory(write(folder, {"page.md": "e"})) as other:
            other.sync()
    old.backup(file := tmp_path / "b.zip")
    shutil.rmtree(tmp_path / "team")

    here, memory = machine("desk", without=there)
    assert cli("restore", file, "--dry-run").code == 0
    assert snapshot(here.user) == snapshot(here.openclaw) == {}
    report = memory.restore(file)
    assert snapshot(here.openclaw / "workspace").keys() == {"MEMORY.md", "memory/2031-05-04.md"}
    assert snapshot(here.claude).keys() == {"projects/-srv-app/memory/app.md"}
    assert snapshot(here.user).keys() == {"wiki/page.md"}
    assert only(report.set_aside).is_relative_to(here.home / "restored")
    assert not (tmp_path / "team").exists()
    assert (
        cli("restore", file, "--map", f"{tmp_path / 'team'}={tmp_path / 'crew'}", "--json").json["notes"] == 1
    )
    assert (tmp_path / "crew" / "page.md").exists()
    assert len({note["project"] for note in cli("--all", "notes", "--json").json}) == 4


def test_an_excluded_project_is_left_out(laptop, machine):
    folders, _ = machine("desk", without=laptop[0])
    write_config(folders, '[sync]\nexclude = ["shop"]\n')
    with Memory() as memory:
        assert (memory.restore(laptop[2]).excluded, tasks(memory)) == (7, [])
    assert traces(folders.home, "airship") == traces(folders.claude, "tabs") == []


def test_hooks_go_on_while_a_backup_is_written(laptop, tmp_path, monkeypatch):
    folders, memory, _ = laptop
    write_entries = backup_file.write

    def write_during_a_turn(*arguments):
        with Memory(patience=0.1) as hook:
            assert hook.curate("moor the airship").sources
            assert not hook.importer.sync_log(session(folders).write(folders.claude), time.monotonic() + 9)
        write_entries(*arguments)

    monkeypatch.setattr(backup_file, "write", write_during_a_turn)
    report = memory.backup(tmp_path / "busy.zip")
    assert memory.restore(report.file).added == 0
    assert (report.trajectories, memory.sync().added) == (7, 1)


def test_the_real_logs_come_back_byte_for_byte(machine, tmp_path, data):
    there, old = machine("laptop")
    old.sync([data / name for name in ("claude", "codex", "odd", "tau-bench")])
    logs, episodes = archived(old), {e.id: e.outcome for e in old.widened().trajectories.episodes()}
    old.backup(file := tmp_path / "real.zip")
    _, memory = machine("desk", without=there)
    assert memory.restore(file).added == old.widened().trajectories.count()
    assert archived(memory) == logs
    assert {e.id: e.outcome for e in memory.widened().trajectories.episodes()} == episodes
    originals = [path for name in ("claude", "codex") for path in (data / name).rglob("*.jsonl")]
    assert originals
    assert {path.read_bytes() for path in originals} <= set(logs.values())
