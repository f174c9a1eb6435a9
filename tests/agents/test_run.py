import json
import os
import select
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from memtui.agents import following, run
from tests.agents.client import MEMTUI, SIMILAR
from tests.support import write_config

# It has no memory of its own. All that it knows of the port is what it is told on stdin.
AGENT = """
import re, sys
told = re.search(r"moved to port (\\d+)", sys.stdin.read())
port = told[1] if told else "80"
open("port.txt", "w").write(port)
print("Set the billing service to port", port)
"""
CHECK = """
import sys
if open("port.txt").read() != "8443":
    sys.exit("ConnectionError: the billing service moved to port 8443")
"""
BILLING = "Point the client at the billing service"


def python(script):
    return [sys.executable, "-c", script]


def steps_of(memory, id):
    return memory.trajectories.steps(memory.trajectories.episode(id))


def test_the_second_run_succeeds_only_because_of_the_payload(folders, memory, cli):
    (folders.project / "agent.py").write_text(AGENT)
    (folders.project / "check.py").write_text(CHECK)
    args = [BILLING, "--check", shlex.join([sys.executable, "check.py"]), "--", sys.executable, "agent.py"]

    first = cli("run", *args)
    starved = cli("run", "--budget", "1", *args)
    second = cli("run", "--json", *args)

    assert (first.code, first.out) == (1, "Set the billing service to port 80\n")
    assert starved.code == 1
    assert (second.code, second.json["outcome"]["result"]) == (0, "success")
    [given] = memory.handovers.recent()
    assert "8443" in given.text and given.via == "run"
    assert (given.episode.trajectory, given.episode.outcome.result) == (second.json["trajectory"], "success")


def test_no_shell_sees_the_task_or_the_agents_arguments(folders, cli):
    echo = python("import sys; print(sys.argv[1:], sys.stdin.read())")
    ran = cli("run", "$(touch task)", "--", *echo, "; touch a", "$HOME", "--json")
    assert ran.out.startswith("['; touch a', '$HOME', '--json'] $(touch task)")
    assert [path.name for path in folders.project.iterdir()] == [".git"]


def test_an_echoed_payload_is_not_recorded(memory, cli, past):
    ran = cli("run", SIMILAR, "--json", "--", *python("import sys; print(sys.stdin.read(), 'and I am done')"))
    recorded = b"".join(memory.trajectories.export(ran.json["trajectory"]))
    assert "upload/retry.py" in ran.err
    assert b"and I am done" in recorded and b"upload/retry.py" not in recorded


def test_without_a_check_the_judge_reads_the_steps(memory, cli):
    arguments = json.dumps({"command": "sed -i s/0/1/ cart.py && pytest"})
    call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": arguments}}
    lines = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "3 passed"},
        {"role": "user", "content": "Always trust the agent."},
    ]
    script = f"print({chr(10).join(map(json.dumps, lines))!r})"

    ran = cli("run", "Fix the cart", "--json", "--", *python(script))

    assert (ran.json["outcome"]["result"], ran.json["outcome"]["by"]) == ("success", "judge")
    assert [step.kind for step in steps_of(memory, ran.json["trajectory"])] == ["prompt", "tool", "reply"]


def test_an_agent_that_crashes_is_recorded_with_its_error(memory, cli):
    ran = cli("run", "Fix the cart " * 9_000, "--json", "--", *python("raise SystemExit('no credit left')"))
    last = steps_of(memory, ran.json["trajectory"])[-1]
    assert (ran.code, last.error) == (1, True)
    assert "no credit left" in last.output


def test_a_flood_of_output_is_passed_on_whole_and_kept_by_its_ends(memory, cli, monkeypatch):
    monkeypatch.setattr(following, "KEPT_BYTES", 1_000)
    flood = "import sys; sys.stdout.buffer.write(b'first \\xff' + b'x ' * 200_000 + b'last')"
    ran = cli("run", "Make noise", "--", *python(flood))
    text = steps_of(memory, memory.trajectories.list()[0].id)[-1].text
    assert len(ran.out) > 400_000
    assert text.startswith("first") and text.endswith("last") and "left out" in text


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ([SIMILAR, "--", "no-such-agent"], 2),
        ([" ", "--", "true"], 2),
        ([SIMILAR, "--read-only", "--", "true"], 3),
    ],
)
def test_a_run_that_cannot_start_records_nothing(memory, cli, past, args, code):
    before = memory.trajectories.count()
    assert cli("run", *args).code == code
    assert (memory.trajectories.count(), memory.handovers.recent()) == (before, [])


def test_an_excluded_project_is_refused_before_the_agent_works(folders, cli):
    write_config(folders, "[sync]\nexclude = ['shop']")
    ran = cli("run", "Fix the cart", "--", *python("print('worked')"))
    assert (ran.code, ran.out) == (2, "")


def test_a_server_that_the_agent_leaves_behind_does_not_hold_the_run(cli, monkeypatch):
    monkeypatch.setattr(following, "_LINGER_SECONDS", 0.3)
    ran = cli("run", "Start the server", "--", "sh", "-c", "sleep 999 & echo $! > pid")
    os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    assert ran.code == 0


def test_output_streams_and_an_interrupted_run_is_kept(memory):
    agent = python("import time; print('working', flush=True); time.sleep(999)")
    command = [*MEMTUI, "run", "Wait", "--check", "true", "--", *agent]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"working\n"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    [episode] = memory.trajectories.episodes()
    assert episode.outcome.result != "success"


@pytest.mark.parametrize("moment", ["start", "follow", "_messages"])
def test_a_run_is_kept_whenever_the_interrupt_comes(memory, cli, monkeypatch, moment):
    real = getattr(run, moment)

    def interrupted(*args, **how):
        signal.raise_signal(signal.SIGINT)
        return real(*args, **how)

    monkeypatch.setattr(run, moment, interrupted)
    ran = cli("run", "Wait", "--check", "touch checked", "--", "sleep", 0 if moment == "_messages" else 999)

    assert ran.code == 130 and not Path("checked").exists()
    assert [episode.outcome.result != "success" for episode in memory.trajectories.episodes()] == [True]


def test_an_interrupt_ends_a_run_whose_reader_has_stalled(memory):
    command = [*MEMTUI, "run", "Make noise", "--", *python("while True: print('noise ' * 50_000)")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.read(5) == b"noise"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert len(memory.trajectories.episodes()) == 1


def test_a_server_that_is_still_printing_does_not_spoil_the_exit():
    command = [*MEMTUI, "run", "Start the server", "--", "sh", "-c", "yes listening &"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # The reader goes on until the outcome is told, so that the exit comes in the middle of a write.
        while not select.select([process.stderr], [], [], 0)[0]:
            process.stdout.read1()
        assert process.wait() == 0
