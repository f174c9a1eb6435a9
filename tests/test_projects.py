import json
import unicodedata

import pytest

from memtui import Memory
from memtui.config import find_locations
from memtui.errors import BadInput, NotFound
from memtui.projects import is_excluded, openclaw_workspace, project_key, slug
from tests.notes.samples import write


def project(**options):
    with Memory(**options) as memory:
        return memory.project


def test_a_subfolder_belongs_to_its_repository(folders):
    found = project(cwd=write(folders.project / "src/deep", {}))
    assert (found.root, found.kind, found.name) == (folders.project, "claude", "shop")
    assert found.memory_dir == folders.claude / "projects" / slug(str(folders.project)) / "memory"


@pytest.mark.parametrize("relative", [False, True])
def test_a_worktree_shares_its_repository_s_project(folders, relative):
    git_dir = write(folders.project / ".git/worktrees/fix", {"commondir": "../..\n"})
    target = "../shop/.git/worktrees/fix" if relative else git_dir
    worktree = write(folders.project.parent / "fix", {".git": f"gitdir: {target}\r\n"})
    assert project_key(str(worktree)) == str(folders.project)


def test_a_submodule_is_its_own_project(folders):
    write(folders.project / ".git/modules/lib", {})
    submodule = write(folders.project / "lib", {".git": "gitdir: ../.git/modules/lib\n"})
    assert project_key(str(submodule)) == str(submodule)


@pytest.mark.parametrize(
    ("cwd", "key"), [("/gone/app/", "/gone/app"), ("D:\\work\\x", "D:\\work\\x"), ("/a\0b", "/a\0b")]
)
def test_a_folder_that_is_not_here_is_its_own_key(cwd, key):
    assert project_key(cwd) == key


def test_slugs():
    assert slug("/home/ana/my_app.v2") == "-home-ana-my-app-v2"
    assert slug("D:\\work\\x") == "D--work-x"
    assert slug("/w/가게") == slug(unicodedata.normalize("NFD", "/w/학교")) == slug("/w/😀") == "-w---"


def test_a_long_slug_is_found_despite_its_hash(folders):
    root = write(folders.user / ("a" * 210), {})
    made = write(folders.claude / "projects" / (slug(str(root))[:200] + "-1x2y3z"), {})
    assert project(cwd=root).memory_dir == made / "memory"


def test_auto_memory_directory_moves_the_folder_and_the_nearest_setting_wins(folders):
    def moved_by(folder, name, value):
        write(folder, {name: json.dumps({"autoMemoryDirectory": value}).encode("utf-8-sig")})
        return project().memory_dir

    assert moved_by(folders.claude, "settings.json", "~/all") == folders.user / "all"
    assert moved_by(folders.project, ".claude/settings.json", "relative") == folders.user / "all"
    assert moved_by(folders.project, ".claude/settings.json", "~/team") == folders.user / "team"
    assert moved_by(folders.project, ".claude/settings.local.json", "~/mine") == folders.user / "mine"
    write(folders.project, {".claude/settings.local.json": "{broken"})
    assert project().memory_dir == folders.user / "team"


def test_the_project_folder_s_name_can_be_set(folders, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "named")
    assert project().memory_dir == folders.claude / "projects/named/memory"


def test_a_memory_folder_given_by_dir_finds_its_project_in_the_logs(folders):
    logs = write(folders.claude / "projects/-w-app", {"memory/MEMORY.md": ""})
    write(logs, {"a.jsonl": '{"cwd": "/w/other"}\n', "b.jsonl": 'broken\n{"cwd": "/w/app"}\n'})
    assert project(dir=logs / "memory") == ("/w/app", logs / "memory", "claude")


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"SOUL.md": "", "MEMORY.md": ""}, "openclaw"),
        ({"memory/daily/2031-05-04.md": ""}, "openclaw"),
        ({"memory/2031년 5월 4일.md": ""}, "openclaw"),
        ({"memory/May 4, 2031.md": ""}, "openclaw"),
        ({"MEMORY.md": "", "memory/topic.md": ""}, "folder"),
        ({}, "folder"),
    ],
)
def test_what_dir_names(tmp_path, files, kind):
    assert project(dir=write(tmp_path / "given", files)).kind == kind


def test_a_workspace_s_memory_folder_means_the_workspace(tmp_path):
    workspace = write(tmp_path.resolve() / "given", {"memory/2031-05-04.md": ""})
    assert project(dir=workspace / "memory").root == project(cwd=workspace).root == workspace


def test_dir_must_be_a_folder(tmp_path):
    with pytest.raises(NotFound, match="missing: no such folder"):
        project(dir=tmp_path / "missing")
    with pytest.raises(BadInput, match=r"a\.md"):
        project(dir=write(tmp_path, {"a.md": ""}) / "a.md")


def test_openclaw_s_setting_beats_its_variable(folders, monkeypatch):
    assert openclaw_workspace(find_locations()) == folders.openclaw / "workspace"
    monkeypatch.setenv("OPENCLAW_WORKSPACE_DIR", "~/variable")
    assert openclaw_workspace(find_locations()) == folders.user / "variable"
    write(
        folders.openclaw,
        {"openclaw.json": "{agents: {defaults: {\n // workspace: '~/old',\n workspace: '~/set',}}}"},
    )
    assert openclaw_workspace(find_locations()) == folders.user / "set"


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        ("/w/client", True),
        ("/w/client/", True),
        ("client", True),
        ("/w/cl*", True),
        ("/w/cli", False),
        ("", False),
    ],
)
def test_an_exclusion_covers_what_is_below_it(pattern, excluded):
    assert is_excluded("/w/client/app", [pattern]) == excluded
