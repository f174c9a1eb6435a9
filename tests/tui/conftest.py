import pytest

from memtui import Memory
from memtui.demo import open_demo

LESSONS = (
    "Always run the migrations before a deploy.",
    "Never store passwords in the session cookie.",
    "Use the staging bucket for image uploads, not the production one.",
)


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy machine must not make the app give up waiting."""
    monkeypatch.setattr("memtui.tui.app.KEY_PATIENCE", 120)
    monkeypatch.setattr("memtui.tui.jobs.QUIT_PATIENCE", 120)


@pytest.fixture
def demo():
    with open_demo() as memory:
        yield memory


@pytest.fixture
def notes(folders):
    """A small memory folder: two notes that link, and an index."""
    folder = folders.user / "notes"
    folder.mkdir()
    (folder / "MEMORY.md").write_text(
        "# Memory\n\n- [Deploys](deploys.md) — never on Friday\n- [배포](korean.md) — 금요일 금지\n", "utf-8"
    )
    (folder / "deploys.md").write_text(
        "---\nname: deploys\ndescription: Never deploy on Friday\ntype: project\n---\n\n"
        "Releases wait for Monday morning. See [[korean]].\n",
        "utf-8",
    )
    (folder / "korean.md").write_text(
        "---\nname: korean\ndescription: 배포 규칙\ntype: feedback\n---\n\n"
        "점심 시간에는 서버를 재시작하지 않는다.\n",
        "utf-8",
    )
    with Memory(dir=folder) as memory:
        memory.notes.observe()
        yield memory


@pytest.fixture
def workspace(folders):
    """An OpenClaw workspace in which three lessons recur, and one falls a day short."""
    folder = folders.user / "workspace"
    (folder / "memory").mkdir(parents=True)
    (folder / "MEMORY.md").write_text("# Memory\n\n- The shop opens at nine.\n")
    for day in (1, 5, 9):
        lessons = [
            *LESSONS,
            *["Always clear the font cache after changing the invoice template."] * (day < 9),
        ]
        bullets = "".join(f"- {lesson}\n" for lesson in lessons)
        (folder / "memory" / f"2024-03-0{day}.md").write_text(f"# Log\n\n## Lessons\n{bullets}")
    with Memory(dir=folder) as memory:
        yield memory
