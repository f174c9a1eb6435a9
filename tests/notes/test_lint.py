import pytest

from memtui import Memory
from tests.notes.samples import SECRET, SHOP, note, text_of, write

FACT = "The staging database is restored from the nightly backup before every release rehearsal on port 5433"


def found(memory):
    return [(finding.rule, finding.file, finding.line) for finding in memory.notes.lint()]


def listed(files):
    return {**files, "MEMORY.md": "".join(f"- [{file}]({file})\n" for file in files)}


def test_a_healthy_folder_has_no_findings(memory, folder, folders):
    write(folders.project, {"docs/guide.md": "x"})
    more = "- [Guide](docs/guide.md)\n- [Site](https://example.com/a.md)\nKeep README.md short.\n"
    write(folder, {"MEMORY.md": SHOP["MEMORY.md"] + more})
    assert memory.notes.lint() == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"MEMORY.md": "- [Gone](gone.md)\n"}, ("dead-index-line", "MEMORY.md", 1)),
        ({"MEMORY.md": "- `gone.md` — hook\n- README.md — the guide\n"}, ("dead-index-line", "MEMORY.md", 1)),
        ({"MEMORY.md": "", "a.md": "x"}, ("unlisted-note", "a.md", 1)),
        ({"a.md": note("a")}, ("unlisted-note", "a.md", 1)),
        ({"MEMORY.md": "- [A](a.md)\n- [B](a.md)\n", "a.md": "x"}, ("duplicate-index-line", "MEMORY.md", 2)),
        ({"MEMORY.md": "# Title\n- " + "x" * 400}, ("long-index-line", "MEMORY.md", 2)),
        ({"a.md": "x\n[[nowhere]]"}, ("dead-link", "a.md", 2)),
        ({"a.md": "[x](nowhere.md)"}, ("dead-link", "a.md", 1)),
        ({"a.md": "[[x]]", "p/x.md": "1", "q/x.md": "2"}, ("ambiguous-link", "a.md", 1)),
        ({"a.md": FACT, "b.md": FACT.upper() + "!"}, ("duplicate", "b.md", 1)),
        ({"a.md": FACT, "b.md": FACT.replace("every", "each")}, ("duplicate", "b.md", 1)),
        (listed({"a.md": note("x", body="1"), "b.md": note("X", body="2")}), ("duplicate", "b.md", 7)),
        (listed({"a.md": note("a", "rule: test first")}), ("bad-frontmatter", "a.md", 3)),
        (listed({"a.md": note('""')}), ("bad-frontmatter", "a.md", 2)),
        ({"a.md": "word " * 6000}, ("long-note", "a.md", 1)),
        ({"a.md": f"x\r\ntoken {SECRET}"}, ("secret", "a.md", 2)),
        ({"a.md": "x" * 1_000_001}, ("unreadable", "a.md", 1)),
    ],
)
def test_each_rule_finds_its_fault_and_says_why(opened, files, expected):
    memory = opened(files)
    assert found(memory) == [expected]
    assert memory.notes.lint()[0].why


def test_another_number_or_a_negation_is_no_duplicate(opened):
    assert (
        found(
            opened({"a.md": FACT, "b.md": FACT.replace("5433", "5434"), "c.md": FACT.replace("is", "is not")})
        )
        == []
    )


def test_a_dead_link_suggests_the_nearest_note(memory, folder):
    write(folder, {"test_first.md": note("test-first", body="[[deploy-rulse]] [[zebra]]")})
    assert [finding.message for finding in memory.notes.lint()] == [
        "no note is called deploy-rulse; did you mean deploy-rules?",
        "no note is called zebra",
    ]


def test_lines_past_200_are_flagged_and_their_notes_still_listed(opened):
    memory = opened(listed({f"n{number}.md": f"Fact {number}" for number in range(1, 204)}))
    assert found(memory) == [("never-loaded", "MEMORY.md", line) for line in (201, 202, 203)]
    assert memory.notes.get("n203").index_line == 203


def test_the_size_limit_counts_utf16_units_and_no_comments_or_frontmatter(opened):
    unloaded = "---\nname: index\n---\n<!--\n" + "x" * 30_000 + "\n-->\n"
    korean = opened({"MEMORY.md": unloaded + ("가" * 249 + "\r\n") * 100}).notes.index().budget
    assert (korean.lines, korean.size, korean.cut, korean.over) == (100, 24_999, None, False)
    emoji = opened({"MEMORY.md": unloaded + ("😀" * 249 + "\n") * 100}).notes.index().budget
    assert (emoji.cut, emoji.over) == (6 + 51, True)


def test_the_safe_fixes_repair_and_the_rest_is_left(memory, folder):
    lines = SHOP["MEMORY.md"].splitlines(True)
    prose = "Read [this](lost.md) first.\n"
    index = SHOP["MEMORY.md"] + lines[2] + "- [Gone](gone.md) — x\n- [Oven](oven.md) — Hot\n" + prose
    bad = note("bad", '"no output" is: not proof', "[[nowhere]]")
    write(folder, {"MEMORY.md": index, "sub/oven.md": note("oven"), "bad.md": bad})
    memory.history.apply(memory.notes.plan_fixes())
    assert text_of(memory, "MEMORY.md") == SHOP["MEMORY.md"] + (
        '- [Oven](sub/oven.md) — Hot\n- [bad](bad.md) — "no output" is: not proof\n' + prose
    )
    assert text_of(memory, "bad.md") == note("bad", '"\\"no output\\" is: not proof"', "[[nowhere]]")
    assert [(f.rule, f.fix) for f in memory.notes.lint()] == [("dead-index-line", ""), ("dead-link", "")]


def test_the_line_of_a_note_that_cannot_be_reached_is_not_removed(memory, folder):
    (folder / "test_first.md").unlink()
    (folder / "test_first.md").symlink_to("/unmounted/test_first.md")
    assert memory.notes.plan_fixes().edits == ()


def test_one_finding_can_be_fixed_alone(opened):
    memory = opened({"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n"})
    assert memory.notes.plan_fixes(memory.notes.lint()[1:]).edits[0].after == b"- [A](a.md)\n"


def test_fixes_never_overfill_the_index(opened):
    plan = opened({"MEMORY.md": "- x\n" * 199, "a.md": "A", "b.md": "B"}).notes.plan_fixes()
    assert (plan.budget_after.lines, plan.summary) == (200, "Fix 1 finding")
    assert "no room for 1 more note" in plan.warnings[0]


@pytest.mark.parametrize("name", ["notes/blog", "notes/korean", "openclaw-workspace", "planted-logs"])
def test_real_folders_give_almost_no_findings(data, name):
    with Memory(data / name, read_only=True) as memory:
        assert len(memory.notes.list()) >= 10
        assert len(memory.notes.lint()) <= 3
