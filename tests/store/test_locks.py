import subprocess
import sys

import pytest

from memtui.errors import Busy
from memtui.store.locks import lock


def test_a_lock_keeps_out_only_its_own_name(folders):
    with lock(folders.home, "notes /w/가게"), lock(folders.home, "notes /w/학교"):
        with pytest.raises(Busy), lock(folders.home, "notes /w/가게", patience=0.03):
            pass
        assert len(list((folders.home / "locks").iterdir())) == 2


def test_a_lock_dies_with_its_process(folders):
    code = (
        "import sys, pathlib; from memtui.store.locks import lock\n"
        "with lock(pathlib.Path(sys.argv[1]), 'sync'): print(flush=True); input()"
    )
    command = [sys.executable, "-c", code, folders.home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(Busy), lock(folders.home, "sync"):
            pass
        holder.kill()
    with lock(folders.home, "sync"):
        assert holder.returncode
