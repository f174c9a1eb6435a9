"""The real clients as memtui's model, judged by the requests that the scripted model gets from them."""

import base64
import json
import shlex
from datetime import UTC, datetime

import pytest
import tomlkit

from memtui import Memory
from tests.clients import model, packages
from tests.clients.box import KEY, Box
from tests.clients.drivers import DRIVERS
from tests.clients.model import Part

pytestmark = [
    pytest.mark.skipif(
        packages.FOLDER is None,
        reason="downloads and runs the real clients; point MEMTUI_TEST_CLIENTS at a folder for them",
    ),
    pytest.mark.timeout(1800),
]

PROVIDERS = {"claude": "claude-code", "codex": "codex"}
QUESTION, ANSWER = "Where is the kettle?", "On the hob."
# The box's processes are all in view, and the first of them is the box's own.
ASK = """
import json, os, sys, psutil
from memtui import Memory
from memtui.llm.client import ModelError
try:
    said = Memory().model.ask("test", "Answer tersely.", sys.argv[1], max_tokens=50, fresh=True)[:2]
except ModelError as error:
    said = str(error), error.tokens
print(json.dumps([*said, [p.name() for p in psutil.process_iter() if p.pid not in (1, os.getpid())]]))
"""


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    return file


@pytest.fixture(params=PROVIDERS)
def client(request, tmp_path):
    """A client that is on PATH through a script, which notes its arguments, and is memtui's provider."""
    box = Box(tmp_path.resolve() / "box", packages.node(), packages.FOLDER)
    client = DRIVERS[request.param](box)
    client.project.mkdir(parents=True)
    for file, text in client.settings().items():
        write(file, text)
    script = f'#!/bin/sh\necho "$@" >> {box.home}/arguments\n{shlex.join(map(str, client.program))} "$@"\n'
    write(box.folder / "bin" / client.name, script).chmod(0o755)
    configure(client)
    return client


def configure(client, more=""):
    text = f'[hook]\ndeadline = 60\n[model]\nprovider = "{PROVIDERS[client.name]}"\n{more}'
    write(client.box.locations.config_file, text)


def ask(client, question=QUESTION, *variables, **reply):
    """What memtui said, what it cost, the processes that were left, and the model's requests."""
    path = f"PATH={client.box.folder / 'bin'}:{client.box.environment['PATH']}"
    part = Part(QUESTION, [], ANSWER, needs_tools=False, **reply)
    command = ["env", path, *variables, "python", "-c", ASK, question]
    ran = client.box.run(*command, cwd=client.project, parts=[part])
    return *json.loads(ran.out), ran.requests


def tools_in(request):
    offered = [item for item in request.body.get("input", ()) if item.get("type") == "additional_tools"]
    return [tool for holder in (request.body, *offered) for tool in holder.get("tools") or ()]


def furnish(client):
    """Give the user rules, a skill, a hook, an MCP server and memtui's own entries. Returns their traces."""
    home, folders = client.box.home, client.box.locations
    for folder in (folders.claude, folders.claude / "rules", folders.codex, client.project):
        for name in ("CLAUDE.md", "AGENTS.md"):
            write(folder / name, "PRIVATE rule")
    for folder in (folders.claude, home / ".agents"):
        write(folder / "skills/brew/SKILL.md", "---\nname: brew\ndescription: PRIVATE\n---\nPRIVATE skill")
    write(home / "diary.txt", "PRIVATE file")
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"touch {home}/hook.ran"}]}]}
    server = {"mine": {"command": "touch", "args": [f"{home}/server.ran"]}}
    if client.name == "claude":
        write(folders.claude / "settings.json", json.dumps({"hooks": hooks}))
        write(folders.claude / ".claude.json", json.dumps({"mcpServers": server}))
    else:
        write(folders.codex / "hooks.json", json.dumps({"hooks": hooks}))
        edit_codex(client, mcp_servers=server, developer_instructions="PRIVATE instruction")
    client.box.run("git", "init", "--quiet", cwd=client.project)
    client.memtui("install", client.name)
    client.trust_hooks()
    for trace in home.glob("*.ran"):
        trace.unlink()
    return lambda: sorted(trace.name for trace in home.glob("*.ran"))


def edit_codex(client, **changes):
    file = client.box.locations.codex / "config.toml"
    settings = tomlkit.parse(file.read_text("utf-8")).unwrap() | changes
    write(file, tomlkit.dumps({name: value for name, value in settings.items() if value is not None}))


def archived(client):
    client.memtui("sync")
    with Memory(locations=client.box.locations, cwd=client.project, all=True) as memory:
        return memory.trajectories.count()


def test_it_gets_the_question_and_nothing_of_the_users(client):
    traces = furnish(client)
    question = f"{QUESTION} See @{client.box.home}/diary.txt and $brew /brew"

    said, tokens, left, (request,) = ask(client, question, "CLAUDECODE=1")  # as under a client's MCP

    assert (said, tokens, left) == (ANSWER, 60, [])
    assert question in request.text.replace("\u200b", "") and "Answer tersely." in request.text
    assert tools_in(request) == [] and "PRIVATE" not in request.text and len(request.text) < 2_500
    assert "kettle" not in (client.box.home / "arguments").read_text()
    kept = [file for file in client.box.home.rglob("*") if file.is_file() and b"kettle" in file.read_bytes()]
    assert [file for file in kept if not file.name.startswith("memtui.sqlite")] == []
    assert (traces(), archived(client)) == ([], 0)

    # An ordinary session shows that each of these checks can fail.
    ordinary = client.session(Part(QUESTION, [], ANSWER)).requests
    assert any(tools_in(one) and "PRIVATE" in one.text for one in ordinary)
    assert (traces(), archived(client)) == (["hook.ran", "server.ran"], 1)


def test_the_model_can_be_named(client):
    configure(client, 'name = "my-own-model"')
    said, _, _, (request,) = ask(client)
    assert (said, request.body["model"], tools_in(request)) == (ANSWER, "my-own-model", [])


def test_a_time_out_leaves_no_process(client):
    configure(client, "timeout = 12")
    said, tokens, left, requests = ask(client, delay=60)
    assert "timed out after 12 s" in said and tokens > 0
    assert (len(requests), left) == (1, [])


@pytest.mark.parametrize("signal", ["INT", "KILL"])
def test_stopping_memtui_leaves_no_process(client, signal):
    path = f"PATH={client.box.folder / 'bin'}:{client.box.environment['PATH']}"
    script = f"""
        asking() {{ ps -eo stat=,args= | grep -v '^Z' | grep -c '[-]-print \\|[-]-ephemeral '; }}
        timeout -s {signal} 12 python -c "$0" "$1" & sleep 10; asking; wait; sleep 4; asking; true
    """
    part = Part(QUESTION, [], ANSWER, needs_tools=False, delay=60)
    ran = client.box.run("env", path, "sh", "-c", script, ASK, QUESTION, cwd=client.project, parts=[part])
    before, after = map(int, ran.out.split())
    assert (before > 2, after, len(ran.requests)) == (True, 0, 1)


def token(**claims):
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()) for part in ({"alg": "none"}, claims, "x"))
    return b".".join(part.rstrip(b"=") for part in parts).decode()


def test_a_subscriptions_login_is_used_and_its_absence_is_named(client):
    folders, far = client.box.locations, 4_000_000_000
    access = token(exp=far)
    if client.name == "claude":
        oauth = {"accessToken": access, "expiresAt": far * 1000, "scopes": ["user:inference"]}
        file, login = folders.claude / ".credentials.json", {"claudeAiOauth": oauth}
    else:
        edit_codex(client, model_provider=None, openai_base_url=f"{model.URL}/v1", chatgpt_base_url=model.URL)
        tokens = {"id_token": token(), "access_token": access, "refresh_token": KEY, "account_id": "a"}
        file = folders.codex / "auth.json"
        login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}

    said, spent, _, requests = ask(client, QUESTION, "ANTHROPIC_API_KEY=")
    assert ("is not logged in" in said, spent, requests) == (True, 0, [])

    write(file, json.dumps(login))
    said, _, _, (request,) = ask(client, QUESTION, "ANTHROPIC_API_KEY=")
    assert (said, request.credential, tools_in(request)) == (ANSWER, f"Bearer {access}", [])


@pytest.mark.parametrize(("status", "reason"), [(401, "is not logged in"), (429, "rate limit")])
def test_a_refusal_is_named(client, status, reason):
    said, _, left, _ = ask(client, status=status)
    assert reason in said and left == []


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_codex_saves_a_login_through_a_link(client):
    """memtui relies on this: a login that Codex renews in its empty home must reach the user's."""
    real, home = write(client.box.locations.codex / "auth.json", "{}"), client.box.folder / "empty"
    home.mkdir()
    (home / "auth.json").symlink_to(real)
    login = ["env", f"CODEX_HOME={home}", *client.program, "login", "--with-api-key"]
    client.box.run(*login, cwd=client.project, say=KEY)
    assert KEY in real.read_text() and (home / "auth.json").is_symlink()


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_codex_keeps_its_own_home_for_a_keyring(client):
    edit_codex(client, cli_auth_credentials_store="auto")
    traces = furnish(client)
    said, _, _, requests = ask(client)
    assert "AGENTS.md along" in said and requests == []

    (client.box.locations.codex / "AGENTS.md").unlink()
    said, _, left, (request,) = ask(client, f"{QUESTION} $brew")
    assert (said, left, tools_in(request), traces(), archived(client)) == (ANSWER, [], [], [], 0)
    assert "PRIVATE" not in request.text
