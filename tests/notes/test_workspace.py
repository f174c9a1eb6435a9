import pytest

from memtui.errors import BadInput
from memtui.notes.plan import EditConflict
from tests.notes.samples import WORKSPACE, text_of, write


def test_entries_and_topic_notes_are_the_notes(workspace):
    assert [(n.name, n.line, n.promoted) for n in workspace.notes.list()] == [
        ("Closed on Sundays", 5, False),
        ("Flour comes on Tuesdays", 7, False),
        ("Preheat the oven", 12, True),
        ("The left oven runs hot.", 13, False),
        ("Suppliers", 1, False),
    ]
    assert [(d.file, d.kind) for d in workspace.notes.documents()] == [
        ("AGENTS.md", "rules"),
        ("SOUL.md", "persona"),
        (".learnings/ERRORS.md", "learnings"),
    ]
    assert "Preheat" in workspace.notes.read("memory/2031-05-04.md")
    assert workspace.notes.lint() == []


def test_an_id_survives_edits_elsewhere(workspace):
    flour = workspace.notes.get("MEMORY.md:7")
    write(
        workspace.project.memory_dir,
        {"MEMORY.md": "- New\n\n" + WORKSPACE["MEMORY.md"].replace("\n", "\r\n")},
    )
    assert workspace.notes.get(flour.id).line == 9


def test_pruning_a_promoted_bullet_keeps_the_paragraph_after_it(workspace):
    workspace.history.apply(workspace.notes.plan_prune("MEMORY.md:12"))
    assert text_of(workspace, "MEMORY.md").endswith("(2031-05-09)\n\nThe left oven runs hot.\n")
    workspace.history.undo()
    assert text_of(workspace, "MEMORY.md") == WORKSPACE["MEMORY.md"]


def test_pruning_takes_a_bullet_s_children_and_the_right_twin(opened):
    memory = opened({"SOUL.md": "", "MEMORY.md": "- a\n\n  - child\n- b\n## Two\n- b\n- b\n"})
    first, _, second, third = memory.notes.list()
    memory.history.apply(memory.notes.plan_prune([first.id, second.id, third.id]))
    assert text_of(memory, "MEMORY.md") == "- b\n## Two\n"


def test_a_lesson_is_one_bullet_under_memtui_s_own_heading(workspace):
    plan = workspace.notes.plan_create("", "Cool trays\n## Evil <!-- x", provenance="from a --> dream")
    workspace.history.apply(plan)
    write(workspace.project.memory_dir, {"MEMORY.md": text_of(workspace, "MEMORY.md") + "\n## Later\n- x\n"})
    workspace.history.apply(workspace.notes.plan_create("", "Oil the tins"))
    assert text_of(workspace, "MEMORY.md") == WORKSPACE["MEMORY.md"] + (
        "\n## Approved in memtui\n\n"
        "- Cool trays ## Evil <! -- x <!-- memtui: from a -> dream -->\n"
        "- Oil the tins\n\n## Later\n- x\n"
    )
    assert workspace.notes.get(plan.written[0]).body == "Cool trays ## Evil <! -- x"


@pytest.mark.parametrize(("size", "overflows"), [(9_990, False), (19_990, True)])
def test_one_more_lesson_just_under_a_limit_warns_and_deletes_nothing(opened, size, overflows):
    old = "- " + "x" * (size - 2) + "\n"
    memory = opened({"SOUL.md": "", "MEMORY.md": old})
    plan = memory.notes.plan_create("", "Preheat before loading trays")
    assert (plan.overflows, ["prune" in warning for warning in plan.warnings]) == (overflows, [True])
    memory.history.apply(plan)
    assert text_of(memory, "MEMORY.md").startswith(old)


def test_the_limit_is_openclaw_s_setting_and_the_middle_is_lost(opened, folders):
    write(folders.openclaw, {"openclaw.json": "{agents: {defaults: {bootstrapMaxChars: 100}}}"})
    budget = opened({"SOUL.md": "", "MEMORY.md": "- 3456789\n" * 20}).notes.index().budget
    assert [line for line in range(1, 21) if budget.loads(line)] == [1, 2, 3, 4, 5, 6, 7, 19, 20]


def test_an_entry_is_edited_in_place(workspace):
    notes, flour = workspace.notes, workspace.notes.get("MEMORY.md:7")
    base = notes.source(flour.id)
    plan = notes.plan_save(flour.id, base, "- Flour comes on Mondays")
    plan = notes.plan_replace(plan.written[0], "comes on", "arrives on", on=plan)
    workspace.history.apply(notes.plan_update(plan.written[-1], append="by van", on=plan))
    expected = WORKSPACE["MEMORY.md"].replace("comes on Tuesdays", "arrives on Mondays\n  - by van")
    assert text_of(workspace, "MEMORY.md") == expected
    with pytest.raises(EditConflict) as conflict:
        notes.plan_save(flour.id, base, "- Flour is late")
    workspace.history.apply(notes.plan_save_copy(flour.id, conflict.value.mine))
    assert text_of(workspace, "MEMORY.md") == expected + "\n## Approved in memtui\n\n- Flour is late\n"


def test_an_updated_entry_stays_one_entry(workspace):
    workspace.history.apply(workspace.notes.plan_update("MEMORY.md:7", body="Flour\n\n# Heading\n- more"))
    assert len(workspace.notes.list()) == 5
    assert workspace.notes.get("MEMORY.md:7").body.split() == ["Flour", "#", "Heading", "-", "more"]


def test_entries_merge(workspace):
    workspace.history.apply(workspace.notes.plan_merge(["MEMORY.md:7", "MEMORY.md:12"]))
    assert workspace.notes.get("MEMORY.md:7").body == "Flour comes on Tuesdays\n  - Preheat the oven"
    assert "openclaw-memory-promotion" not in text_of(workspace, "MEMORY.md")


@pytest.mark.parametrize("file", ["SOUL.md", "AGENTS.md", "MEMORY.md", "memory/2031-05-04.md"])
def test_only_notes_can_be_pruned(workspace, file):
    with pytest.raises(BadInput):
        workspace.notes.plan_prune(file)
