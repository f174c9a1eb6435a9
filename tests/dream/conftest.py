from datetime import date, timedelta

import pytest

from memtui import Memory

REWORDED = (
    "Run migrations before deploy",
    "Always apply the database migrations before deploying.",
    "The deploy failed because the migrations had not been run first.",
)


class Workspace:
    """An OpenClaw workspace with its memory open. Days count from 1 May 2031."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "memory").mkdir(parents=True)
        (folder / "SOUL.md").write_text("Calm.\n")
        self.memory = Memory(folder)
        self.queue = self.memory.queue

    def write(self, file, text):
        path = self.folder / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def log(self, day, text):
        return self.write(f"memory/{may(day)}.md", text)

    def learn(self, *lessons, first=1):
        """One lesson a day, on line 3."""
        for day, lesson in enumerate(lessons, first):
            self.log(day, f"# Log\n## What I learned\n- {lesson}\n")

    def dream(self, day=None):
        """The queue after a dream."""
        self.memory.dream(day and may(day))
        return self.queue.list()

    def reopen(self):
        """Read the settings again."""
        self.memory.close()
        self.memory = Memory(self.folder)
        self.queue = self.memory.queue


def may(day):
    return date(2031, 4, 30) + timedelta(day)


@pytest.fixture
def workspace(folders):
    made = Workspace(folders.user / "workspace")
    yield made
    made.memory.close()


@pytest.fixture
def proposal(workspace):
    """The one proposal of a workspace in which a lesson was reworded on three days."""
    workspace.learn(*REWORDED)
    (only,) = workspace.dream()
    return only
