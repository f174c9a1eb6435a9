import pytest

from memtui import Memory
from tests.notes.samples import SHOP, WORKSPACE, write


@pytest.fixture
def folder(memory):
    """The current project's Claude Code memory folder, with three notes."""
    return write(memory.project.memory_dir, SHOP)


@pytest.fixture
def opened(tmp_path):
    """Write some files into a new folder, and open it as `--dir` does."""
    memories = []

    def open_folder(files):
        memories.append(Memory(write(tmp_path / f"notes-{len(memories)}", files)))
        return memories[-1]

    yield open_folder
    for memory in memories:
        memory.close()


@pytest.fixture
def workspace(opened):
    return opened(WORKSPACE)
