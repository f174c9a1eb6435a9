"""Every test runs in an empty world: its own home folders, no credentials, UTC."""

import json
import os
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from memtui import Memory, i18n
from memtui.cli.main import run
from tests.support import DATA, Folders, isolated_environment


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    made, environment = isolated_environment(tmp_path.resolve() / "world")
    for name in os.environ.keys() - environment.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(made.project)
    time.tzset()
    i18n.use("en")
    return made


@pytest.fixture
def memory(folders: Folders):
    """The memory of the empty project that is the current folder."""
    with Memory() as opened:
        yield opened


@pytest.fixture
def data() -> Path:
    """Real logs and notes, which are too large and not ours to ship."""
    if DATA is None:
        pytest.skip("needs the real data sets; point MEMTUI_TEST_DATA at them")
    return DATA


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd):
    """Run a command in this process: `cli("notes", "--json").json`."""

    def invoke(*args):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            run([str(arg) for arg in args])
        return Ran(ended.value.code, *capfd.readouterr())

    return invoke
