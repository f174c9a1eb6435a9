"""When an agent last read or was given each note."""

from unittest import mock

import pytest

from memtui import Memory
from memtui.notes.usage import Usage
from memtui.trajectories.versions import VERSIONS
from tests.logs import ClaudeLog
from tests.notes.samples import write

ELSEWHERE = "/home/pat/.claude/projects/-home-pat-shop/memory"
NOTES = {
    "fonts.md": "Invoices embed the Noto fonts, so clear the font cache after changing a template.\n",
    "sub/ports.md": "The preview listens on 4173.\n",
    "long.md": "Nobody reads this. " * 40,
}


@pytest.fixture
def log(memory, folders):
    write(memory.project.memory_dir, NOTES)
    log = ClaudeLog(str(folders.project))
    log.prompt("Look into the preview server")
    return log


def read_notes(memory, log, folders):
    log.write(folders.claude)
    memory.sync()
    return {id for id, usage in memory.notes.usage().items() if usage.read}


def test_a_read_counts_by_tool_or_shell_and_from_any_machine(memory, log, folders):
    log.tool("Read", {"file_path": f"{ELSEWHERE}/fonts.md"})
    log.run(f"cat {ELSEWHERE}/sub/ports.md")
    assert read_notes(memory, log, folders) == {"fonts.md", "sub/ports.md"}
    assert memory.trajectories.episodes()[0].files_read == ()


def test_a_write_a_failed_read_and_a_namesake_are_no_use_of_the_note(memory, log, folders):
    log.tool("Write", {"file_path": f"{ELSEWHERE}/fonts.md", "content": "new"})
    log.tool("Read", {"file_path": f"{ELSEWHERE}/long.md"}, "No such file", error=True)
    log.tool("Read", {"file_path": str(folders.project / "memory/sub/ports.md")})
    assert read_notes(memory, log, folders) == set()


def test_a_read_in_a_folder_of_the_project_counts(folders):
    log = ClaudeLog(str(write(folders.project, NOTES)))
    log.prompt("Look into the preview server")
    log.tool("Read", {"file_path": str(folders.project / "sub/ports.md")})
    with Memory(folders.project) as memory:
        assert read_notes(memory, log, folders) == {"sub/ports.md"}


def test_logs_that_an_older_version_stored_are_read_again(memory, log, folders):
    log.tool("Read", {"file_path": f"{ELSEWHERE}/fonts.md"})
    with mock.patch.dict(VERSIONS, {"claude-code": 5}):
        read_notes(memory, log, folders)
    memory.scope.db.run("UPDATE episodes SET notes_read = ''")
    memory.sync()
    assert memory.notes.usage()["fonts.md"].read


def test_a_hand_over_counts_while_pending_and_once_stored(memory, log):
    payload = memory.curator.curate("change the invoice template fonts and clear the font cache")
    assert memory.notes.usage()["fonts.md"] == Usage()
    memory.handovers.keep_pending(payload, "s", "hook", at=2e9)
    assert memory.notes.usage()["fonts.md"].given == 2e9
    memory.handovers.flush()
    assert memory.notes.usage()["fonts.md"].last == 2e9


def test_entries_of_a_loaded_index_are_not_dead_weight(workspace):
    usage = workspace.notes.usage()
    assert {usage[note.id].loaded == note.is_entry for note in workspace.notes.list()} == {True}


def test_the_command_sorts_the_unused_and_large_first(memory, log, folders, cli):
    log.tool("Read", {"file_path": f"{ELSEWHERE}/fonts.md"})
    read_notes(memory, log, folders)
    by_use = cli("notes", "--sort", "use", "--json").json
    assert [(n["id"], bool(n["last_read"])) for n in by_use] == [
        ("long.md", False),
        ("sub/ports.md", False),
        ("fonts.md", True),
    ]
    assert [line.split()[0] for line in cli("notes", "--sort", "size").out.splitlines()[1:]] == [
        "long.md",
        "fonts.md",
        "sub/ports.md",
    ]
