import pytest

from memtui.config import MAX_CONFIG_BYTES, Settings, find_locations, load_settings
from memtui.errors import BadInput
from tests.notes.samples import FORMS

CONFIG = '[curator]\nbudget = 300\n\n[dream]\nheadings = ["배운 것"]\nmin_score = 0.5\n'


@pytest.fixture
def load(tmp_path):
    def loaded(content):
        file = tmp_path / "config.toml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(file)

    return loaded


def test_no_file_means_the_defaults_and_no_model(tmp_path):
    settings, problems = load_settings(tmp_path / "missing.toml")
    assert (settings, problems) == (Settings(), [])
    assert (settings.curator.default, settings.model.judge, settings.model.dream) == ("offline", False, False)


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_settings(load, form):
    settings, problems = load(FORMS[form](CONFIG))
    assert (settings.curator.budget, settings.dream.headings, problems) == (300, ("배운 것",), [])


def test_keys_and_values_are_read_generously(load):
    settings, _ = load(
        '[Curator]\nDefault = " Claude "\nmin-confidence = 1\nbudget = 300.0\n[sync]\nexclude = "x"'
    )
    assert (settings.curator, settings.sync.exclude) == (("claude", 300, 1.0), ("x",))


@pytest.mark.parametrize("text", ["[curator]\nbudgte = 1", "budget = 1", "[dream]\nbudget = 1"])
def test_an_unknown_key_is_reported_with_the_one_it_may_mean(load, text):
    settings, [problem] = load(text)
    assert (settings, "did you mean curator.budget?" in problem.cause) == (Settings(), True)


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ('model.judge = "no"', "true or false"),
        ("curator.budget = true", "a number"),
        ("curator.budget = nan", "a number"),
        ("curator.budget = 0", "more than 0"),
        ("curator.budget = 1.5", "a whole number"),
        ("dream.min_score = 80", "between 0 and 1"),
        ('curator.default = "gpt"', "offline or model"),
        ("sync.exclude = [1]", "a list of strings"),
        ("[curator", "not valid TOML"),
        ("x = " + "[" * 5000, "not valid TOML"),
        ("#" * (MAX_CONFIG_BYTES + 1), "larger than"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_value_names_the_file_and_what_is_wanted(load, line, wanted):
    with pytest.raises(BadInput, match=rf"config\.toml: .*{wanted}"):
        load(line)


def test_the_environment_moves_the_locations(folders, monkeypatch):
    assert find_locations() == (folders.home, folders.claude, folders.codex, folders.openclaw)
    assert find_locations("~/other").home == folders.user / "other"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "")
    monkeypatch.delenv("MEMTUI_HOME")
    assert find_locations().claude == folders.user / ".claude"
    assert find_locations().home.is_relative_to(folders.user)
