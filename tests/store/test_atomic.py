import errno
import os

import pytest

from memtui.store import atomic
from tests.notes.samples import tree, write


def test_permissions_and_symlinks_survive(tmp_path):
    folder = write(tmp_path / "files", {"real": "old"})
    (folder / "real").chmod(0o640)
    (folder / "link").symlink_to("real")
    atomic.write(folder / "link", b"new", mode=0o600)
    atomic.write(folder / "private", b"made", mode=0o600)
    found = tree(folder)
    assert (found.pop("link")[0], found) == ("real", {"real": (b"new", 0o640), "private": (b"made", 0o600)})


def test_a_failed_write_names_the_file_and_leaves_nothing(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folder = write(tmp_path / "files", {"settings.json": "old"})
    before = tree(folder)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"settings\.json"):
        atomic.write(folder / "settings.json", b"new")
    assert tree(folder) == before
