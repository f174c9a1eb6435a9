"""`memtui resume` with the real clients, each in its own interactive screen inside tmux."""

import json
import shlex
import sys

import pytest

from memtui import Memory
from tests.clients import packages
from tests.clients.box import KEY, Box
from tests.clients.drivers import DRIVERS
from tests.clients.model import Part
from tests.support import ROOT

pytestmark = [
    pytest.mark.skipif(
        packages.FOLDER is None,
        reason="downloads and runs the real clients; point MEMTUI_TEST_CLIENTS at a folder for them",
    ),
    pytest.mark.timeout(900),
]

TASK, ANSWER = "Choose a name for the refunds module", "I would call it marigold."
# Runs a command in a terminal, waits until it shows $1, types $2, and waits until it shows $3.
_AT_A_TERMINAL = """
    await() {
        for _ in $(seq 120); do tmux capture-pane -p | grep -qF "$1" && return; sleep 0.5; done
        tmux capture-pane -p; tmux kill-server; exit 1
    }
    tmux new-session -d -x 120 -y 50 "$4; sleep 60"
    await "$1"; sleep 2
    tmux send-keys -l "$2"; sleep 1; tmux send-keys Enter
    await "$3"; sleep 2
    tmux kill-server
"""


def memtui(client, *args):
    """This checkout's memtui, with the client on its PATH."""
    path = f"{client.box.home / 'bin'}:{client.box.environment['PATH']}"
    return ["env", f"PATH={path}", f"PYTHONPATH={ROOT}", sys.executable, "-m", "memtui", *args]


@pytest.fixture(scope="module", params=DRIVERS)
def client(request, tmp_path_factory):
    """A client that has been through its first-run questions, and has had one session."""
    box = Box(tmp_path_factory.mktemp(f"resume-{request.param}").resolve(), packages.node(), packages.FOLDER)
    client = DRIVERS[request.param](box)
    answered = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY]},
        "projects": {str(client.project): {"hasTrustDialogAccepted": True}},
    }
    program = box.home / "bin" / client.name
    files = {
        box.locations.claude / ".claude.json": json.dumps(answered),
        program: f'#!/bin/sh\nexec {shlex.join(map(str, client.program))} "$@"\n',
    }
    client.set_up(files)
    program.chmod(0o755)
    client.session(Part(TASK, [], ANSWER))
    return client


def first_session(client):
    with Memory(cwd=client.project, locations=client.box.locations) as memory:
        memory.sync()
        session = min(memory.trajectories.sessions(), key=lambda session: session.time)
        return session, memory.trajectories.trajectory(session.id).source


@pytest.mark.parametrize("log", ["kept", "deleted"])
def test_the_client_goes_on_with_the_same_session(client, log):
    session, source = first_session(client)
    if client.name == "openclaw":
        with pytest.raises(AssertionError, match="no command that reopens a session by its id"):
            client.box.run(*memtui(client, "resume", session.id), cwd=client.project)
        return
    if log == "deleted":
        if client.name == "opencode":
            pytest.skip("memtui puts no session back into a client's database")
        (client.box.home / source).unlink()
    asked, answer = f"Now name the module for {log} invoices", f"That one is {log}-juniper."
    resume = shlex.join(memtui(client, "resume", session.id))
    ran = client.box.run(
        *("bash", "-c", _AT_A_TERMINAL, "-", ANSWER, asked, answer, resume),
        cwd=client.box.home,  # not the session's folder
        parts=[Part(asked, [], answer)],
    )
    sent = next(request.text for request in ran.requests if request.task == asked)
    assert TASK in sent
    assert ANSWER in sent
    later, _ = first_session(client)
    assert (later.id, later.episodes[-1].task) == (session.id, asked)


def test_where_it_left_off_reaches_the_model_of_a_new_session(client):
    session, _ = first_session(client)
    text = client.box.run(*memtui(client, "resume", session.id, "--left-off"), cwd=client.project).out.strip()
    opening, *_, last = text.splitlines()
    ran = client.session(Part(text, [], "I will carry on."))
    assert any(opening in request.text and last in request.text for request in ran.requests if request.task)
    with Memory(cwd=client.project, locations=client.box.locations) as memory:
        memory.sync()
        assert memory.trajectories.episodes()[0].task == opening
