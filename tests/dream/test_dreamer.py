from datetime import date

import pytest

from memtui import Memory
from memtui.dream.diary import describe
from memtui.dream.dreamer import alone
from memtui.errors import Busy, NotFound, ReadOnly
from memtui.notes import files
from memtui.search.filters import Filters
from tests.dream.conftest import REWORDED, may
from tests.support import snapshot, write_config


def test_a_dream_changes_no_file_and_a_second_changes_nothing(workspace):
    workspace.learn(*REWORDED)
    before = snapshot(workspace.folder)
    entry, queue = workspace.memory.dream(), workspace.queue.list()
    assert (workspace.memory.dream(), workspace.queue.list()) == (entry, queue)
    assert workspace.memory.diary.entries() == [entry]
    assert snapshot(workspace.folder) == before
    assert entry.funnel[:2] + entry.funnel[-1:] == [("staged", 3), ("themes", 1), ("proposed", 1)]
    assert [one.id for one in entry.survivors] == [queue[0].id]


def test_rereading_a_line_is_no_recall(workspace):
    workspace.learn(REWORDED[0])
    for night in range(1, 6):
        assert workspace.dream(night) == []
    assert [gate.value for gate in workspace.queue.held()[0].gates[:3]] == [1, 1, 1]
    assert [entry.date.day for entry in workspace.memory.diary.entries()] == [5, 4, 3, 2, 1]


def test_the_diary_names_a_near_miss_and_can_be_searched(workspace):
    workspace.learn(*REWORDED[:2])
    entry = workspace.memory.dream()
    assert "2 of 3 days" in describe(entry)
    assert entry.rejected == {"too few days": 1}
    assert workspace.queue.get(entry.near_misses[0].id).status == "held"
    assert "diary" in [hit.kind for hit in workspace.memory.search("migrations")]


def test_a_theme_that_every_night_names_is_found_once(workspace):
    workspace.learn(*REWORDED[:2])
    for night in range(3, 8):
        workspace.dream(night)
    for filters, last in ((None, may(7)), (Filters(until=may(5)), may(5))):
        hits = workspace.memory.search("migrations", filters=filters)
        assert [hit.id for hit in hits if hit.kind == "diary"] == [str(last)]


def test_days_are_counted_and_not_files(workspace):
    names = ("daily/2031-05-01.md", "2031-05-02-deploy.md", "2031-05-02.md", "2031-05-03.md")
    for name, text in zip(names, (*REWORDED, "Migrate before you deploy"), strict=True):
        workspace.write(f"memory/{name}", f"Lesson: {text}\n")
    assert [gate.value for gate in workspace.dream()[0].gates[:3]] == [4, 4, 3]
    assert workspace.memory.diary.entries()[0].logs == 4


def test_a_copy_of_a_log_is_no_second_statement(workspace):
    workspace.write("memory/archive/2031-05-01.md", workspace.log(1, f"Lesson: {REWORDED[0]}\n").read_text())
    workspace.dream()
    assert len(workspace.queue.held()[0].evidence) == 1


def test_a_dream_as_of_a_day_leaves_out_later_logs_and_keeps_ids(workspace, proposal):
    assert workspace.dream(2) == []
    assert [(one.id, len(one.evidence)) for one in workspace.queue.held()] == [(proposal.id, 2)]
    workspace.learn("Migrate before you deploy", first=-3)
    assert [(one.id, len(one.evidence)) for one in workspace.dream(3)] == [(proposal.id, 4)]


def test_only_what_changed_is_read_again(workspace, monkeypatch):
    monkeypatch.setattr(files, "_CLOCK_TICK_NS", 0)
    workspace.learn(*REWORDED)
    workspace.dream()
    workspace.learn("Migrate before you deploy", first=4)
    read, read_text = [], files.read_text
    monkeypatch.setattr(files, "read_text", lambda path: read.append(path.name) or read_text(path))
    workspace.memory.dream()
    assert [name for name in read if name.startswith("2031")] == ["2031-05-04.md"]


def test_edited_moved_and_deleted_logs_are_followed(workspace, proposal):
    moved = workspace.folder / "memory/old/2031-05-01.md"
    moved.parent.mkdir()
    (workspace.folder / "memory/2031-05-01.md").rename(moved)
    assert workspace.dream()[0].evidence[0].source == "memory/old/2031-05-01.md"
    workspace.log(2, "- Quiet day\n")
    moved.unlink()
    assert workspace.dream() == []
    assert len(workspace.queue.held()[0].evidence) == 1


def test_settings_move_the_gates_and_add_headings(workspace, folders):
    for day in (1, 2):
        workspace.log(day, "## Erkenntnisse\n- The staging bucket is emptied every Monday\n")
    assert workspace.dream() == []
    write_config(folders, "[dream]\nmin_days = 2\nmin_recalls = 2\nmin_contexts = 2\nmin_score = 0.7\n")
    workspace.reopen()
    assert workspace.dream() == []
    write_config(folders, (folders.home / "config.toml").read_text() + "headings = ['Erkenntnisse']\n")
    workspace.reopen()
    assert len(workspace.dream()) == 1


def test_hand_overs_add_recalls_but_cannot_make_a_rule(workspace):
    workspace.learn("Run the database migrations before deploying the billing service")
    for task in ("deploy the billing service", "billing database migrations", "deploy billing migrations"):
        assert workspace.memory.curate(task).sources
        workspace.memory.curate(task)
        workspace.memory.curate(task + " now", preview=True)
    assert workspace.dream() == []
    assert [gate.value for gate in workspace.queue.held()[0].gates[:3]] == [4, 4, 1]


def test_a_log_that_cannot_be_read_is_named_and_the_rest_is_dreamt(workspace):
    workspace.learn(*REWORDED)
    with workspace.log(9, "").open("wb") as huge:
        huge.truncate(files.MAX_READ_BYTES + 1)
    entry = workspace.memory.dream()
    assert entry.proposed == 1
    assert entry.notices[0].startswith("memory/2031-05-09.md: larger than")


def test_a_dream_refuses_to_overlap_or_to_write_when_read_only(workspace):
    scope = workspace.memory.scope
    with alone(scope, f"dream {scope.project.key}"), pytest.raises(Busy, match="another dream"):
        workspace.memory.dream()
    with Memory(workspace.folder, read_only=True) as memory, pytest.raises(ReadOnly):
        memory.dream()


def test_a_missed_night_is_due(workspace):
    diary = workspace.memory.diary
    assert not diary.due()
    workspace.learn(REWORDED[0])
    workspace.memory.dream(date(2020, 1, 1))
    assert diary.due()
    workspace.memory.dream()
    assert not diary.due()


def test_openclaws_own_diary_is_shown(workspace):
    workspace.write("DREAMS.md", "# Dream Diary\n\x1b[31mred\n")
    workspace.write("memory/dreaming/rem/2031-05-01.md", "# REM Sleep\n")
    workspace.write("memory/dreaming/deep/2031-05-02.md", "# Deep Sleep\n")
    diary = workspace.memory.diary
    assert [(one.title, one.day) for one in diary.reports()] == [
        ("DREAMS.md", None),
        ("deep 2031-05-02", may(2)),
        ("rem 2031-05-01", may(1)),
    ]
    assert diary.read("DREAMS.md") == "# Dream Diary\nred\n"
    with pytest.raises(NotFound):
        diary.read("SOUL.md")
