"""Choosing Korean: what it changes, and what it must not."""

import json
import re
import subprocess
import sys

import pytest
from rich.cells import cell_len

from memtui import Memory, i18n
from memtui.agents import tools
from memtui.demo import TASKS, open_demo
from memtui.i18n.catalogue import Catalogue
from memtui.i18n.particles import attach
from memtui.tui.context import PANES
from tests.tui.driver import drawn, driving

HANGUL = re.compile("[가-힣]")


@pytest.mark.parametrize(
    ("environment", "remembered", "wanted"),
    [
        ({}, None, "en"),
        ({"LANG": "ko_KR.UTF-8"}, None, "ko"),
        ({"LANG": "ko_KR.UTF-8", "LC_ALL": "C"}, None, "en"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "ko_KR.eucKR"}, None, "ko"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "fr:ko:en"}, None, "ko"),
        ({"LANG": "kok_IN"}, None, "en"),
        ({"LANG": "ko_KR.UTF-8"}, "en", "en"),
        ({"MEMTUI_LANG": "ko-KR"}, "en", "ko"),
        ({"MEMTUI_LANG": "xx", "LANG": "ko_KR"}, None, "ko"),
    ],
)
def test_the_choice_of_language(monkeypatch, environment, remembered, wanted):
    for name in ("LANG", "LANGUAGE"):
        monkeypatch.delenv(name, raising=False)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert i18n.preferred(remembered) == wanted


@pytest.mark.parametrize(
    ("word", "rest", "wanted"),
    [
        ("노트", "을(를) 복사", "노트를 복사"),
        ("작업", "을(를)", "작업을"),
        ("출처 2", "이(가)", "출처 2가"),
        ("출처 3", "은(는)", "출처 3은"),
        ("‘성공", "’(으)로", "‘성공’으로"),
        ("파일", "(으)로", "파일로"),
        ("deploy", "을(를)", "deploy을(를)"),
    ],
)
def test_a_particle_fits_the_word_before_it(word, rest, wanted):
    assert attach(word, rest) == wanted


@pytest.mark.parametrize(
    ("english", "korean"),
    [
        ("1 of 3 days, 2 of 3 recalls", "3일 중 1일, 반복 2/3회"),
        ("Prune 2 notes", "노트 2개 삭제"),
        ("Edit note", "note 편집"),
        ("Create {a}.md", "{a}.md 생성"),
        ("a.md:3: the name is empty", "a.md:3: 이름이 비어 있습니다"),
        ("2 new trajectories, 1 updated; 1 log excluded.", "새 작업 기록 2개, 1개 갱신. 로그 1개 제외."),
        ("something unheard of, project", "something unheard of, project"),
    ],
)
def test_a_lower_layers_english_is_recognized_and_names_in_it_are_kept(english, korean):
    assert i18n.localized(english) == english
    i18n.use("ko")
    assert i18n.localized(english) == korean


def test_english_never_loads_the_catalogue():
    code = "from memtui.i18n import tr; import sys; tr('Help'); sys.exit('polib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_help_and_errors_are_korean_and_fit_the_terminal(cli):
    i18n.use("ko")
    for args in (["--help"], ["search", "--help"]):
        out = cli(*args).out
        assert out.startswith("사용법: memtui") and "JSON" not in out.replace("JSON으로", "")
        assert max(map(cell_len, out.partition("예시:")[0].splitlines())) <= 80
    assert "취소할 변경이 없습니다" in cli("undo").err
    assert "없는 명령입니다" in cli("serch").err


def test_json_payloads_tools_and_stored_text_do_not_change(cli, folders):
    workspace = folders.user / "workspace"
    (workspace / "memory").mkdir(parents=True)
    (workspace / "MEMORY.md").write_text("# Memory\n\n- The shop opens at nine. See [[nowhere]].\n")
    for day in (1, 5, 9):
        log = "# Log\n\n## Lessons\n- Always run the migrations before a deploy.\n"
        (workspace / "memory" / f"2024-03-0{day}.md").write_text(log)

    def run(*args):
        return cli("--dir", workspace, *args).out

    i18n.use("ko")
    run("dream")
    run("approve", json.loads(run("queue", "--json"))[0]["id"])
    reads = [[name, "--json"] for name in ("notes", "lint", "queue", "diary", "history", "today")]
    reads += [["search", "migrations", "--json"], ["curate", "run the migrations", "--preview"]]

    def everything():
        with Memory(workspace) as memory:
            return [
                *(run(*args) for args in reads),
                tools.search(memory, "migrations", 5),
                tools.curate(memory, "run the migrations", None, ""),
            ]

    korean = everything()
    i18n.use("en")
    assert korean == everything()
    assert all(korean) and not HANGUL.search("".join(korean) + (workspace / "MEMORY.md").read_text())


async def test_all_that_the_demos_lower_layers_say_is_recognized(monkeypatch):
    unknown, recognize = set(), Catalogue.recognize

    def noting(catalogue, text):
        translated = recognize(catalogue, text)
        unknown.update([text] * (translated == text and bool(re.search("[a-z] [a-z]", text))))
        return translated

    monkeypatch.setattr(Catalogue, "recognize", noting)
    monkeypatch.setenv("MEMTUI_LANG", "ko")
    with open_demo() as demo:
        async with driving(demo, demo_tasks=TASKS) as ui:
            for key in "01245":
                await ui.press(key)
                pane = ui.screen.pane
                for row in pane.list.rows:
                    drawn(row)
                    pane._page(demo, row if row.key else None)
    assert unknown == set()


async def test_a_key_switches_live_keeps_the_row_and_is_remembered():
    with open_demo() as demo:
        async with driving(demo, (80, 24), demo_tasks=TASKS) as ui:
            await ui.press("4", "j")
            place = ui.screen.pane.place()
            await ui.press("L")
            assert "대기열" in ui.lines[0] and "승인" in ui.lines[-1] and "회 반복" in ui.text
            assert ui.screen.pane.place() == place
            for _ in PANES:
                await ui.press("escape", "right_square_bracket")
                assert {cell_len(line) for line in ui.lines} == {80}
                assert not re.search("[A-Za-z]{6,}", ui.lines[-1])
            await ui.press("ㅔ")  # the key p, while the input method is on
            assert "모든 프로젝트" in ui.text and not ui.errors
        async with driving(demo) as ui:
            assert "대기열" in ui.lines[0]
            await ui.press("f2")
            assert "Queue" in ui.lines[0]
