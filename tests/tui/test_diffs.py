"""Diffs, and the lines that lint findings show."""

import random
import re

import pytest

from memtui.tui.views import blocks as b
from memtui.tui.views.diffs import changed_words, tightened
from tests.tui.driver import drawn, driving


def emphasized(run):
    return [(run[at][0], run[at][1:][start:end]) for at, start, end in changed_words(run)]


def test_only_the_words_that_changed_stand_out():
    run = ["-배포는 금요일에 하지 않는다, ever.", "+배포는 주말과 공휴일에 하지 않는다, ever."]
    assert emphasized(run) == [("-", "금요일에"), ("+", "주말과 공휴일에")]


def test_rewrapping_and_a_whole_new_sentence_emphasize_nothing():
    assert emphasized(["-one two", "-three", "+one", "+two three"]) == []
    assert emphasized(["-Releases wait for Monday", "+Use pnpm and never npm"]) == []


def test_a_tight_diff_keeps_every_change_and_marks_the_gaps():
    lines = ["--- a/x", "+++ b/x", "@@ -1,7 +1,7 @@", " 1", " 2", "-3", " 4", " 5", " 6", "+7"]
    assert tightened(lines) == ["--- a/x", "+++ b/x", " 2", "-3", " 4", " ⋯", " 6", "+7"]


def test_any_diff_keeps_the_text_of_its_lines():
    pick = random.Random(7)
    for _ in range(100):
        lines = [pick.choice("+- ") + "".join(pick.choices("ab 가[]\t", k=9)) for _ in range(8)]
        blocks = b.diff("\n".join(lines))
        assert [block.lead.plain[0] + block.text().plain for block in blocks] == lines


async def test_a_wrapped_line_keeps_its_sign(notes):
    file = notes.project.memory_dir / "deploys.md"
    file.write_text(file.read_text() + "wrapped " * 40 + "\n")
    async with driving(notes, (80, 50)) as ui:
        await ui.press("1", "x")
        wrapped = [line for line in ui.lines if "wrapped" in line]
        assert len(wrapped) > 3
        assert all(line.startswith("│ + ") for line in wrapped)


async def test_a_finding_shows_its_line_with_secrets_redacted(notes):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    (notes.project.memory_dir / "keys.md").write_text(f"# Keys\n\nThe bot uses {secret} today.\n")
    async with driving(notes) as ui:
        await ui.press("1")
        await ui.choose("secret keys.md:3")
        assert "3 │ The bot uses" in ui.text
        assert secret not in ui.text


async def test_a_key_sorts_the_notes(notes):
    (notes.project.memory_dir / "wide.md").write_text("Many words. " * 200)
    async with driving(notes, (80, 24)) as ui:
        await ui.press("1", "b")
        _, header, first, *_ = map(drawn, ui.screen.pane.list.rows)
        assert "↓size" in header
        assert first.split()[0] == "wide" and first.split()[-3:] == ["2.4k", "today", "-"]


@pytest.mark.parametrize("language", ["en", "ko"])
async def test_the_columns_are_whole_in_the_narrowest_list(notes, monkeypatch, language):
    monkeypatch.setenv("MEMTUI_LANG", language)
    for number in range(40):
        (notes.project.memory_dir / f"a_note_with_a_rather_long_name_{number}.md").write_text(
            f"Fact {number}"
        )
    async with driving(notes, (100, 24)) as ui:
        await ui.press("1")
        assert all(re.search(r"0\.1k +\S+ +- ", line) for line in ui.lines[5:15])


async def test_a_small_screen_shows_a_proposals_diff_without_scrolling(workspace):
    workspace.dream()
    async with driving(workspace, (80, 24)) as ui:
        await ui.press("4")
        assert "│ + - " in ui.text
