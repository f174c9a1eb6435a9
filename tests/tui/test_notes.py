import sys

from memtui import Memory, Note
from tests.support import snapshot
from tests.tui.driver import driving


async def test_a_note_shows_with_its_links_and_esc_returns_from_one(notes):
    async with driving(notes) as ui:
        assert "never on Friday" in ui.text
        await ui.choose("deploys")
        assert "Releases wait for Monday morning" in ui.text
        await ui.press("enter", "enter")
        assert "점심 시간에는" in ui.text
        assert "← deploys.md" in ui.text
        await ui.press("escape")
        assert "Releases wait for Monday morning" in ui.text


async def test_prune_warns_of_broken_links_and_undo_restores_the_bytes(notes):
    folder = notes.project.memory_dir
    before = snapshot(folder)
    async with driving(notes) as ui:
        await ui.choose("korean")
        await ui.press("d")
        assert "deploys.md" in ui.text.partition("Touches")[0].rpartition("Prune")[2]
        await ui.press("n")
        assert snapshot(folder) == before
        await ui.press("d", "y")
        assert not (folder / "korean.md").exists()
        assert "korean.md" not in (folder / "MEMORY.md").read_text("utf-8")
        assert "u to undo" in ui.said
        await ui.press("u")
    assert snapshot(folder) == before


async def test_marked_notes_are_pruned_as_one_change(notes):
    before = snapshot(notes.project.memory_dir)
    async with driving(notes) as ui:
        await ui.press("j", "space", "space", "d", "y")
        assert list(snapshot(notes.project.memory_dir)) == ["MEMORY.md"]
        await ui.press("z")
    assert snapshot(notes.project.memory_dir) == before


async def test_new_rename_retype_and_merge(notes):
    async with driving(notes) as ui:
        ui.send("n", *"cache keys", "enter")
        await ui.wait_until_idle()
        await ui.type("Cache keys carry the tenant id / region.")
        await ui.press("ctrl+s")
        made = ui.screen.pane.list.item
        assert made.body.strip() == "Cache keys carry the tenant id / region."
        await ui.press("r", "ctrl+u")
        await ui.type("tenant-cache")
        await ui.press("enter", "y", "t")
        await ui.type("refer")
        await ui.press("enter")
        assert notes.notes.get("tenant-cache").type == "reference"
        await ui.press("m")
        await ui.type("deploys")
        await ui.press("enter")
        assert "Describe the merged note" in ui.text
        assert "; Cache keys carry" in ui.text
        await ui.press("f7")
        await ui.type("Deploys and cache keys")
        await ui.press("ctrl+s", "n")
        assert "Deploys and cache keys" in ui.text
        await ui.press("ctrl+s", "y")
        assert not ui.errors
    assert notes.notes.get("deploys").description == "Deploys and cache keys"
    assert "tenant id" in notes.notes.get("deploys").body
    assert len(notes.notes.list()) == 2


async def test_a_note_that_already_covers_a_new_one_is_offered_instead(notes):
    async with driving(notes) as ui:
        await ui.press("n")
        await ui.type("releases")
        await ui.press("enter")
        await ui.type("Releases wait for Monday morning, always.")
        await ui.press("ctrl+s")
        assert "Add it to deploys" in ui.text
        await ui.press("enter", "y")
    assert len(notes.notes.list()) == 2
    assert "morning, always." in notes.notes.get("deploys").body


async def test_the_users_editor_changes_the_note_and_keeps_its_encoding(notes, monkeypatch, tmp_path):
    file = notes.project.memory_dir / "korean.md"
    text = file.read_text("utf-8").replace("\n", "\r\n")
    file.write_bytes(text.encode("cp949"))
    editor = tmp_path / "editor.py"
    editor.write_text(
        "import sys, pathlib\np = pathlib.Path(sys.argv[1])\n"
        "p.write_bytes(p.read_bytes().replace(b'feedback', b'user'))\n"
    )
    monkeypatch.setenv("EDITOR", f"{sys.executable} {editor}")
    async with driving(notes) as ui:
        await ui.choose("korean")
        await ui.press("e")
    assert file.read_bytes() == text.replace("feedback", "user").encode("cp949")


async def test_a_missing_editor_is_a_message(notes, monkeypatch):
    monkeypatch.setenv("VISUAL", "no-such-editor")
    async with driving(notes) as ui:
        await ui.press("j", "e")
        assert "no-such-editor" in ui.errors[0]


async def test_an_edit_that_meets_the_agents_keeps_both(notes):
    file = notes.project.memory_dir / "deploys.md"
    async with driving(notes) as ui:
        await ui.choose("deploys")
        await ui.press("E", "pagedown")
        await ui.type("Mine.")
        file.write_text(file.read_text("utf-8") + "Theirs.\n", "utf-8")
        await ui.press("ctrl+s")
        assert "It changed while you were editing" in ui.text
        await ui.press("b")
    bodies = [note.body for note in notes.notes.list()]
    assert sum("Mine." in body for body in bodies) == sum("Theirs." in body for body in bodies) == 1


async def test_esc_asks_twice_before_it_throws_typing_away(notes):
    before = snapshot(notes.project.memory_dir)
    async with driving(notes) as ui:
        await ui.press("j", "E", "x", "escape")
        assert "Not saved" in ui.text
        await ui.press("escape")
        assert ui.app.screen is ui.screen
    assert snapshot(notes.project.memory_dir) == before


async def test_the_agents_change_appears_live_and_can_be_reverted(notes):
    file = notes.project.memory_dir / "deploys.md"
    before = file.read_bytes()
    async with driving(notes, background=True) as ui:
        await ui.until("synced")
        while "Changed by the agent" not in ui.text:  # the watcher may not be listening yet
            file.write_bytes(before.replace(b"Monday", b"Sunday"))
            await ui.pilot.pause(0.5)
        await ui.press("x")
        assert "+ Releases wait for Sunday" in ui.text
        await ui.press("r")
    assert file.read_bytes() == before


async def test_one_key_fixes_a_finding(notes):
    index = notes.project.memory_dir / "MEMORY.md"
    before = index.read_bytes()
    index.write_bytes(before + b"- [Gone](gone.md) - nothing there\n")
    async with driving(notes) as ui:
        assert "✗ dead" in ui.text
        await ui.choose("fixable")
        await ui.press("f")
    assert index.read_bytes() == before


async def test_one_key_takes_a_dead_link_s_suggestion(notes):
    file = notes.project.memory_dir / "korean.md"
    before = file.read_text("utf-8")
    file.write_text(before + "See [[deplyos|this]].\n", "utf-8")
    async with driving(notes) as ui:
        await ui.choose("suggestion")
        assert "f: point it at deploys.md" in ui.text
        await ui.press("f")
    assert file.read_text("utf-8") == before + "See [[deploys|this]].\n"


async def test_a_note_is_split_by_one_part_and_a_long_one_from_its_finding(notes):
    folder = notes.project.memory_dir
    sections = "".join(f"## {name}\n\n{(name + ' ') * 3000}\n\n" for name in ("Oven", "Mill", "Till", "Vans"))
    (folder / "shop.md").write_text(sections)
    async with driving(notes) as ui:
        await ui.choose("shop")
        await ui.press("S")
        await ui.type("mill")
        await ui.press("enter", "y")
        assert len(notes.notes.list()) == 4
        await ui.choose("long-note")
        await ui.press("S", "enter", "y")
        assert not ui.errors
    assert (len(notes.notes.list()), [f.rule for f in notes.notes.lint()]) == (6, ["unlisted-note"])


async def test_the_index_shows_where_it_is_cut(notes):
    (notes.project.memory_dir / "MEMORY.md").write_text("".join(f"- fact {n}\n" for n in range(1, 204)))
    async with driving(notes) as ui:
        await ui.press("enter", "G")
        cut = next(at for at, line in enumerate(ui.lines) if "does not load" in line)
        assert "fact 200" in ui.lines[cut - 1]
        assert "fact 201" in ui.lines[cut + 1]
        drawn = next(s for s in ui.app.screen._compositor.render_strips()[cut] if "does not load" in s.text)
        assert drawn.style.bold


async def test_invalid_frontmatter_is_named_and_the_rest_loads(notes):
    (notes.project.memory_dir / "bad.md").write_text(
        "---\nname: bad\ndescription: rule: test first\n---\nBody\n"
    )
    async with driving(notes) as ui:
        assert "1 problem" in ui.text
        assert "deploys" in ui.text
        await ui.press("P")
        assert "bad.md" in ui.text


async def test_read_only_offers_and_makes_no_change(notes):
    before = snapshot(notes.project.memory_dir)
    with Memory(dir=notes.project.memory_dir, read_only=True) as memory:
        async with driving(memory, background=True) as ui:
            await ui.press("j", "d", "n", "E", "u", "i", "O")
            assert "read-only" in ui.text
            assert "prune" not in ui.lines[-1]
            assert ui.app.screen is ui.screen
    assert snapshot(notes.project.memory_dir) == before


async def test_a_large_folder_opens_on_its_first_notes_and_then_has_all_with_links(notes):
    folder = notes.project.memory_dir
    for number in range(300):
        (folder / f"a{number:03}.md").write_text(f"Fact {number}. See [[korean]].\n")
    index, first = notes.notes.opening(10)
    assert [note.name for note in first] == [f"a{number:03}" for number in range(10)]
    assert index.budget == notes.notes.index().budget
    async with driving(notes) as ui:
        await ui.press("j")
        assert "→ korean" in ui.text
        assert sum(isinstance(row.item, Note) for row in ui.screen.pane.list.rows) == 302
