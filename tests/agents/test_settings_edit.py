import pytest

from memtui import Memory
from memtui.agents import settings_edit
from memtui.config import PROVIDERS


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, '[model]\nprovider = "codex"\n'),
        ("# mine\n[hook]\ntask = false", '# mine\n[hook]\ntask = false\n\n[model]\nprovider = "codex"\n'),
        (
            '\ufeff[Model]\r\nName = "old" # 왜\r\njudge = true\r\n\r\n[hook]\r\n',
            '\ufeff[Model]\r\nName = "" # 왜\r\njudge = false\r\nprovider = "codex"\r\n\r\n[hook]\r\n',
        ),
        ("model.daily_tokens = 5\n[hook]\n", 'model.daily_tokens = 5\nmodel.provider = "codex"\n[hook]\n'),
        ("model = {timeout = 9}\n", 'model = {timeout = 9,provider = "codex"}\n'),
    ],
)
def test_only_what_differs_is_changed_and_it_can_be_undone(folders, before, after):
    file = folders.home / "config.toml"
    if before is not None:
        folders.home.mkdir(exist_ok=True)
        file.write_bytes(before.encode())
    with Memory() as memory:
        wanted = memory.settings._replace(model=PROVIDERS["codex"])
        memory.history.apply(settings_edit.plan(memory, wanted))
        assert file.read_bytes().decode() == after
        assert not settings_edit.plan(memory, wanted).edits
        memory.history.undo()
    assert (file.read_bytes().decode() if file.exists() else None) == before
