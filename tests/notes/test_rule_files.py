import pytest


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("files", "imports"),
    [
        ({"AGENTS.md": "# Rules\n"}, 1),
        ({}, 0),
        ({"AGENTS.md": "# Rules\n", "CLAUDE.md": ""}, 0),
        ({"AGENTS.md": "# Rules\n", ".claude/CLAUDE.md": "Mine\n"}, 0),
    ],
)
def test_a_new_claude_md_imports_the_agents_md_that_was_loaded(memory, folders, files, imports):
    write(folders.project, files)
    memory.history.apply(memory.notes.plan_append_rule("Lint", on=memory.notes.plan_append_rule("Test")))
    expected = "@AGENTS.md\n\n" * imports + "## Approved in memtui\n\n- Test\n- Lint\n"
    assert (folders.project / "CLAUDE.md").read_text() == expected


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        ({"AGENTS.md": "A rule.\n" * 4_900}, "first 32,768 bytes"),
        ({"AGENTS.md": "규칙입니다\n" * 2_100}, "first 32,768 bytes"),
        ({"AGENTS.override.md": "Mine\n"}, "AGENTS.override.md"),
        ({"AGENTS.md": "A rule.\n" * 4_000}, None),
        ({"AGENTS.md": "## Approved in memtui\n\n- One\n\n## More\n" + "A rule.\n" * 4_900}, None),
    ],
)
def test_a_rule_that_codex_would_not_load_is_warned_of(memory, folders, files, warning):
    write(folders.project, files)
    warnings = memory.notes.plan_append_rule("Test first", "AGENTS.md").warnings
    assert [warning in each for each in warnings] == [True] * bool(warning)
