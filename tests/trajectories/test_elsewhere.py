import pytest

from memtui.trajectories.paths import Paths
from memtui.trajectories.readers.tools import describe


@pytest.mark.parametrize(
    ("cwd", "command", "elsewhere"),
    [
        ("/home/ana/code/shop", "cd ~/code/shop && make", False),
        ("/home/ana/code/shop", "cd ~/code/shop-secrets && make", True),
        ("/home/ana/code/shop", "make > /tmp/build.log", False),
        ("/home/ana/code/shop", "make > ~/build.log", True),
        ("/home/ana/code/shop", "cd src && make && cd - && ls", False),
        ("/home/ana/code/shop/.claude/worktrees/fix", "git -C /home/ana/code/shop pull", False),
        ("/work/shop", "cat /work/payroll/a.csv", True),
        ("C:\\Users\\ana\\shop", "cd /c/Users/ana/shop && make", False),
        ("C:\\Users\\ana\\shop", "cat 'C:\\Users\\ana\\shop\\a.py'", False),
        ("C:\\Users\\ana\\shop", "cat 'C:\\Users\\ana\\taxes.txt'", True),
        ("", "cat src/a.py", False),
        ("", "cat ../a.py", True),
    ],
)
def test_a_command_is_placed_by_its_arguments(cwd, command, elsewhere):
    assert describe("bash", {"command": command}, Paths(cwd), cwd).elsewhere == elsewhere


@pytest.mark.parametrize(("workdir", "elsewhere"), [("/w/shop/api", False), ("/w/other", True), ("..", True)])
def test_a_command_is_placed_by_its_working_folder(workdir, elsewhere):
    call = describe("exec_command", {"cmd": "git diff", "workdir": workdir}, Paths("/w/shop"), "/w/shop")
    assert call.elsewhere == elsewhere
