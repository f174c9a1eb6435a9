"""Where a rule goes, and who is said to see it. `tests/clients/test_rules.py` asks the clients themselves."""

from collections import Counter

import pytest

from memtui.queue.audience import Audience
from tests.logs import ClaudeLog, CodexLog
from tests.notes.test_rule_files import write

RULE = "Never deploy the shop during the Friday stocktake."
CLAUDE = "claude-code"


@pytest.fixture
def used(monkeypatch):
    """Say which agents have had sessions in the project, naming one twice for two."""
    return lambda *agents: monkeypatch.setattr(Audience, "sessions", Counter(agents))


def preview(memory, target=None):
    return memory.queue.preview(memory.queue.propose(RULE, by="agent").id, target=target)


@pytest.mark.parametrize(
    ("files", "target", "readers"),
    [
        ({}, "AGENTS.md", "Claude Code and Codex,"),
        ({"CLAUDE.md": "See @AGENTS.md.\n"}, "AGENTS.md", "Claude Code and Codex,"),
        ({".claude/CLAUDE.md": "@../AGENTS.md\n"}, "AGENTS.md", "Claude Code and Codex,"),
        ({"CLAUDE.md": "```\n@AGENTS.md\n```\n"}, "note", "Codex,"),
        ({"AGENTS.override.md": "Mine\n"}, "note", "Claude Code,"),
        ({"AGENTS.override.md": "Mine\n", "CLAUDE.md": "Mine\n"}, "note", "Copilot CLI, Cursor,"),
    ],
)
def test_the_default_target_is_the_file_that_both_clients_load(memory, folders, files, target, readers):
    write(folders.project, {"AGENTS.md": "# Rules\n", **files})
    ClaudeLog(folders.project).prompt("fix the upload").reply("Done.").write(folders.claude)
    CodexLog(folders.project).prompt("fix the export").reply("Done.").write(folders.codex)
    memory.sync()
    assert memory.queue.default_target() == target
    assert preview(memory, "AGENTS.md").loaded_by.startswith(readers)


@pytest.mark.parametrize(
    ("agents", "files", "target", "missed"),
    [
        ([], {"AGENTS.md": ""}, "note", ()),
        ([CLAUDE], {"CLAUDE.md": ""}, "note", ()),
        (["gemini"], {"AGENTS.md": ""}, "GEMINI.md", ()),
        (["codex", CLAUDE, CLAUDE], {"AGENTS.md": "", "CLAUDE.local.md": ""}, "note", ("codex",)),
        (["codex", CLAUDE], {}, "note", ("codex",)),
        (["qwen"], {}, "AGENTS.md", ()),
        (["qwen"], {"QWEN.md": ""}, "QWEN.md", ()),
        (["cursor", "codex", "opencode", "copilot", "qwen", CLAUDE], {}, "AGENTS.md", ()),
        (["cursor", CLAUDE], {"CLAUDE.md": ""}, "CLAUDE.md", ()),
        (["gemini", "copilot"], {"AGENTS.md": ""}, "GEMINI.md", ()),
        (["gemini", "codex"], {"GEMINI.md": "@./AGENTS.md"}, "AGENTS.md", ()),
        (["gemini", "codex", "codex"], {"GEMINI.md": ""}, "AGENTS.md", ("gemini",)),
        (["gemini", "gemini", CLAUDE], {}, "GEMINI.md", (CLAUDE,)),
        (["opencode", "codex", "codex"], {"CLAUDE.md": ""}, "note", ("codex", "opencode")),
        (["codex"], {"AGENTS.override.md": "", "AGENTS.md": ""}, "note", ("codex",)),
        (
            ["gemini"],
            {".gemini/settings.json": '// mine\n{"context": {"fileName": "AGENTS.md"}}'},
            "AGENTS.md",
            (),
        ),
        (["gemini"], {".gemini/settings.json": "{"}, "GEMINI.md", ()),
    ],
)
def test_a_rule_goes_where_most_sessions_load_it(memory, folders, used, agents, files, target, missed):
    write(folders.project, files)
    used(*agents)
    shown = preview(memory)
    assert (shown.target, shown.missed_by) == (target, missed)


def test_a_link_is_loaded_under_both_names(memory, folders, used):
    write(folders.project, {"AGENTS.md": "# Rules\n"})
    (folders.project / "GEMINI.md").symlink_to("AGENTS.md")
    used("gemini", "codex")
    assert preview(memory).loaded_by == "Codex and Gemini CLI, in every session"


def test_a_file_that_would_hide_another_is_warned_of(memory, folders, used):
    write(folders.project, {"CLAUDE.md": "# Rules\n"})
    used("codex")
    assert preview(memory).warnings == ("OpenCode may stop loading CLAUDE.md once AGENTS.md exists",)


def test_a_file_that_only_older_versions_load_is_not_counted_on(memory, used):
    used("opencode")
    shown = preview(memory, "CLAUDE.md")
    assert shown.missed_by == ("opencode",)
    assert shown.warnings == ("OpenCode loads CLAUDE.md only in its older versions",)


def test_a_file_that_none_of_the_projects_agents_load_is_warned_of(memory, used):
    used("gemini", "codex")
    assert preview(memory, "QWEN.md").warnings == (
        "Codex will not load this rule",
        "Gemini CLI will not load this rule: it would with the line @QWEN.md in GEMINI.md",
    )


def test_the_command_line_says_who_will_see_it_and_the_approval_can_be_undone(memory, folders, used, cli):
    used("gemini", "gemini", "codex")
    id = memory.queue.propose(RULE, by="agent").id
    for command in (["queue"], ["queue", id]):
        assert "loaded by Gemini CLI, in every session; not by Codex" in cli(*command).out
    for shown in (*cli("queue", "--json").json, cli("queue", id, "--json").json):
        assert (shown["seen_by"], shown["missed_by"]) == (["copilot", "gemini"], ["codex"])

    cli("approve", id)
    assert RULE in (folders.project / "GEMINI.md").read_text("utf-8")
    assert cli("queue", "--json").json == []
    cli("undo")
    assert not (folders.project / "GEMINI.md").exists()
