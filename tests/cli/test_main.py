import os
import subprocess
import sys

import click
import pytest

import memtui
from memtui.cli.main import MODULES
from memtui.cli.main import cli as root
from memtui.notes.notebook import Notebook
from tests.support import ROOT, write_config


def process(*args, **options):
    return subprocess.run([sys.executable, *args], capture_output=True, text=True, **options)


@pytest.mark.parametrize("name", MODULES)
def test_every_command_has_help_with_examples_and_is_in_the_manual(name, cli):
    ran = cli(name, "--help")
    assert ran.code == 0
    assert "memtui " in ran.out.partition("Examples:")[2]
    manual = (ROOT / "docs" / "commands.md").read_text("utf-8")
    row = next(line for line in manual.splitlines() if line.startswith(f"| `{name}"))
    options = [p for p in root.get_command(None, name).params if isinstance(p, click.Option) and not p.hidden]
    assert [p.opts[-1] for p in options if p.opts[-1] not in row and p.name != "as_json"] == []


def test_no_summary_is_cut_off_in_the_list_of_commands(cli):
    assert "..." not in cli("--help").out.partition("\n")[2]


def test_version(cli):
    assert cli("--version").out == f"memtui {memtui.__version__}\n"


def test_every_exported_name_can_be_imported():
    assert [getattr(memtui, name).__name__ for name in memtui.__all__] == memtui.__all__


def test_a_mistyped_command_gets_a_suggestion(cli):
    ran = cli("aprove")
    assert (ran.code, ran.out) == (2, "")
    assert "'approve'" in ran.err


def test_global_options_work_on_either_side_of_the_command(cli, folders):
    (folders.user / "a.md").write_text("A fact.\n")
    before, after = (
        cli("--dir", folders.user, "notes", "--json"),
        cli("notes", "--dir", folders.user, "--json"),
    )
    assert [note["file"] for note in before.json] == [note["file"] for note in after.json] == ["a.md"]


def test_a_missing_folder_is_named(cli, folders):
    ran = cli("--dir", folders.user / "nowhere", "notes")
    assert (ran.code, ran.out) == (2, "")
    assert "nowhere: no such folder" in ran.err


def test_a_mistyped_setting_is_named(cli, folders):
    write_config(folders, "[curator]\nbudgett = 300\n")
    ran = cli("notes", "--json")
    assert ran.json == []
    assert "curator.budgett" in ran.err
    assert "did you mean curator.budget?" in ran.err


def test_a_bug_ends_as_one_line(cli, monkeypatch):
    monkeypatch.setattr(Notebook, "list", lambda self: 1 / 0)
    ran = cli("notes")
    assert ran.code == 1
    assert len(ran.err.splitlines()) == 1


def test_escape_codes_never_reach_the_output(cli, folders):
    (folders.user / "a.md").write_text(
        "---\nname: a\ndescription: \x1b[2Jlist[int] \x9b1m[/]\n---\nx\n", "utf-8"
    )
    for args in (["notes"], ["notes", "a"], ["notes", "--json"], ["search", "list"]):
        ran = cli("--dir", folders.user, *args)
        assert "list[int]" in ran.out
        assert not {"\x1b", "\x9b"} & set(ran.out + ran.err)


def test_a_closed_pipe_is_quiet(folders):
    (folders.user / "a.md").write_text("A fact.\n")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "memtui", "--dir", folders.user, "notes"]
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert ran.stderr == b""


def test_the_app_refuses_to_start_without_a_terminal():
    ran = process("-m", "memtui", stdin=subprocess.DEVNULL)
    assert ran.returncode == 2
    assert "needs a terminal" in ran.stderr


def test_the_shell_completes_commands(cli):
    assert "_MEMTUI_COMPLETE=zsh_complete" in cli("completion", "zsh").out
    asked = {**os.environ, "_MEMTUI_COMPLETE": "bash_complete", "COMP_WORDS": "memtui un", "COMP_CWORD": "1"}
    assert process("-m", "memtui", env=asked).stdout.split() == ["plain,undo", "plain,uninstall"]


def test_commands_do_not_load_the_app_or_the_sdks():
    loaded = process("-X", "importtime", "-m", "memtui", "curate", "anything").stderr
    assert "memtui.curator" in loaded
    assert [
        name for name in ("textual", "anthropic", "openai", "mcp", "numpy") if f" {name}\n" in loaded
    ] == []


def test_korean_paths_and_words_work_in_an_ascii_locale(folders):
    folder = folders.user / "가게"
    folder.mkdir()
    (folder / "배포.md").write_text("배포는 금요일에 하지 않는다\n", "utf-8")
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ran = process("-m", "memtui", "--dir", folder, "search", "금요일", env=ascii_only, encoding="utf-8")
    assert "배포.md" in ran.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_folder_whose_name_is_not_utf8_is_named(cli, folders, monkeypatch):
    folder = folders.user / os.fsdecode("old-가게".encode("cp949"))
    folder.mkdir()
    runs = [cli("--dir", folder, "notes")]
    monkeypatch.setenv("MEMTUI_HOME", str(folder))
    for ran in [*runs, cli("sync")]:
        assert (ran.code, "old-" in ran.err, "not valid UTF-8" in ran.err) == (2, True, True)
