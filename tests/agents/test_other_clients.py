"""Installing in Gemini CLI, Qwen Code, Copilot CLI and OpenCode, and the events that they send."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from memtui.agents import clients, hook_log, install, plugin_file
from memtui.agents.clients import server_environment
from memtui.dream.schedule import cron_line
from memtui.errors import BadInput
from memtui.text import json5
from tests.agents.client import FAILURE, SIMILAR, connect, event, fixed, memtui, prompt, write
from tests.support import snapshot

CLIENTS = ["gemini", "qwen", "copilot", "opencode"]
OWN = [
    None,
    b"",
    b"{}",
    b'// mine\r\n{\r\n\t"theme": "dark", /* why */\r\n\t"mcp": {},\r\n\t"mcpServers": {"db": {}}\r\n}\r\n',
    '{"hooks": {"SessionStart": [{"hooks": [{"command": "환영"}]}]}}'.encode("utf-8-sig"),
]


def files_of(memory, client, project=False):
    if project:
        return clients.project_files(client, memory.project.root)
    return clients.user_files(client, memory.locations)


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def answer(client, name, cwd, environment=None, **fields):
    flags = ["--client", client] if client else []
    ran = memtui("hook", *flags, stdin=event(name, cwd, **fields), **environment or {})
    assert (ran.returncode, ran.stderr) == (0, b"")
    return json.loads(ran.stdout or "{}")


@pytest.mark.parametrize("own", OWN)
@pytest.mark.parametrize("project", [False, True])
@pytest.mark.parametrize("client", CLIENTS)
def test_uninstall_gives_back_the_bytes(memory, folders, client, project, own):
    files = files_of(memory, client, project)
    if own is not None:
        put(files.server, own)
    before = snapshot(folders.project)

    connect(memory, client, project=project)
    found = install.connection(memory, client)
    assert [set(hook.events) for hook in found.hooks] == [set(clients.EVENTS[client])]
    assert (found.servers, found.problems, found.lacks) == ((files.server,), (), ())
    assert connect(memory, client, project=project) is None

    connect(memory, client, project=project, remove=True)
    assert (files.server.read_bytes() if files.server.exists() else None) == own
    assert files.hooks == files.server or not files.hooks.exists()
    assert snapshot(folders.project) == before


@pytest.mark.parametrize("client", CLIENTS)
def test_what_the_user_changed_since_is_kept(memory, client):
    connect(memory, client)
    file = files_of(memory, client).server
    file.write_text(file.read_text().replace("{", '{\n  // later\n  "theme": "dark",', 1))
    connect(memory, client, remove=True)
    assert "// later" in file.read_text()
    assert json5.loads(file.read_text()) == {"theme": "dark"}


@pytest.mark.parametrize("client", CLIENTS)
def test_doctor_tries_the_hook(memory, cli, past, client):
    connect(memory, client)
    (found,) = [each for each in cli("doctor", "--json").json["clients"] if each["client"] == client]
    assert [hook["works"] for hook in found["hooks"]] == [True]


def test_doctor_sees_hooks_turned_off_and_an_old_plugin(memory):
    put(files_of(memory, "gemini").hooks, b'{"hooksConfig": {"enabled": false}}')
    connect(memory, "gemini")
    assert install.connection(memory, "gemini").hooks_off == files_of(memory, "gemini").hooks

    connect(memory, "opencode")
    plugin = files_of(memory, "opencode").hooks
    plugin.write_text(plugin.read_text().replace('"timeout": 5', '"timeout": 9') + "// old\n")
    assert install.connection(memory, "opencode").lacks == ("this version's plugin",)
    connect(memory, "opencode")
    assert install.connection(memory, "opencode").lacks == ()
    assert '"timeout": 9' in plugin.read_text()


@pytest.mark.parametrize("remove", [False, True])
def test_someone_elses_plugin_of_the_same_name_is_left_alone(memory, remove):
    put(files_of(memory, "opencode").hooks, b"export default {};\n")
    with pytest.raises(BadInput, match=r"memtui\.js: not a plugin that memtui wrote"):
        connect(memory, "opencode", remove=remove)


def test_opencodes_server_goes_in_the_file_that_is_there(memory):
    with_comments, plain = files_of(memory, "opencode").servers
    put(with_comments, b'{"mcp": {"memtui": {"enabled": false, "command": ["old", "mcp", "--all"]}}}')
    connect(memory, "opencode")
    server = json5.loads(with_comments.read_text())["mcp"]["memtui"]
    assert server["command"] == [*clients.own_program(), "mcp", "--all"]
    assert (server["type"], server["enabled"], plain.exists()) == ("local", False, False)


def test_each_client_gets_a_payload_in_its_own_form(memory, folders, past):
    wrapped = f"<hook_context>[memtui] A brief.</hook_context>\n\n{SIMILAR}"
    gemini = answer("gemini", "BeforeAgent", folders.project, prompt=wrapped)["hookSpecificOutput"]
    copilot = answer("copilot", "UserPromptSubmit", folders.project, session="other", prompt=SIMILAR)
    assert gemini["hookEventName"] == "BeforeAgent"
    assert "upload/retry.py" in gemini["additionalContext"]
    assert "upload/retry.py" in copilot["additionalContext"]
    assert [given.task for given in memory.handovers.recent()] == [SIMILAR, SIMILAR]
    assert hook_log.last_called(folders.home, "gemini")
    assert not hook_log.last_called(folders.home, "claude")


@pytest.mark.parametrize("code", [0, 1])
def test_a_failure_is_told_by_the_exit_code_that_ends_the_output(memory, folders, past, code):
    write(folders, fixed(folders.project))
    memory.sync()
    command, output = FAILURE
    output = f"Exit Code: 2\nwith exit code 2>\n{output}"
    ending = f"\nExit Code: {code}" * bool(code) + "\nProcess Group PGID: 58\n</untrusted_context>"
    results = {
        ("gemini", "AfterTool"): {"tool_response": {"llmContent": f"Output: \n{output}{ending}"}},
        ("copilot", "PostToolUse"): {
            "tool_result": {"text_result_for_llm": f"{output}\n<shellId: 0 completed with exit code {code}>"}
        },
    }
    for (client, name), result in results.items():
        said = answer(
            client, name, folders.project, session=client, tool_input={"command": command}, **result
        )
        assert ("pip install openpyxl" in str(said)) == bool(code)


def test_an_error_is_read_without_what_the_shell_tool_puts_around_it(memory, folders, past):
    write(folders, fixed(folders.project))
    memory.sync()
    command, output = FAILURE
    told = f"Output: {output.splitlines()[-1]}\n"
    gemini = f"<untrusted_context>\n{told}Exit Code: 1\nProcess Group PGID: 3\n</untrusted_context>"
    qwen = f"Command: {command}\nDirectory: (root)\n{told}Error: (none)\nExit Code: 1\nSignal: (none)"
    for client, name, result in (
        ("gemini", "AfterTool", {"tool_response": {"llmContent": gemini}}),
        ("qwen", "PostToolUseFailure", {"error": qwen}),
    ):
        event = {"session": client, "tool_input": {"command": command}, **result}
        assert "pip install openpyxl" in str(answer(client, name, folders.project, **event))


def test_what_moves_an_agents_logs_reaches_the_nightly_dream_and_the_server(memory, monkeypatch):
    moved = {"QWEN_HOME": "/x/qwen", "XDG_DATA_HOME": "/x/data", "OPENCODE_DB": "own.db"}
    for name, value in moved.items():
        monkeypatch.setenv(name, value)
    assert moved.items() <= server_environment(memory.locations).items()
    assert {f"{name}={value}" for name, value in moved.items()} <= {*shlex.split(cron_line(memory.locations))}


@pytest.mark.parametrize("fields", [{"prompt": ""}, {"prompt": SIMILAR, "agent_id": "helper"}])
def test_what_is_not_the_users_prompt_gets_nothing(folders, past, fields):
    assert answer("qwen", "UserPromptSubmit", folders.project, **fields) == {}
    assert hook_log.faults(folders.home) == []


@pytest.mark.parametrize(
    ("fields", "environment"),
    [
        ({"timestamp": "2031-05-04T10:00:00Z"}, {"COPILOT_PROJECT_DIR": "/shop"}),
        ({"cursor_version": "3.1.0", "workspace_roots": ["/shop"]}, {}),
    ],
)
def test_claude_codes_entry_is_silent_when_another_client_runs_it(memory, folders, past, fields, environment):
    assert answer("", "UserPromptSubmit", folders.project, environment, prompt=SIMILAR, **fields) == {}
    assert (memory.handovers.count(), hook_log.faults(folders.home)) == (0, [])
    # Claude Code may itself have been started by the other.
    assert answer("", "UserPromptSubmit", folders.project, environment, prompt=SIMILAR)


def test_an_unknown_client_is_a_logged_fault(folders, past):
    assert prompt(folders.project, SIMILAR, "today", "--client", "../nobody") == ""
    assert [fault.cause for fault in hook_log.faults(folders.home)] == [
        "the hook does not know that --client"
    ]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize("program", [("/nowhere/memtui",), (sys.executable, "-c", "print('no JSON')")])
def test_opencodes_turn_goes_on_when_the_hook_fails(tmp_path, program):
    (tmp_path / "plugin.mjs").write_text(plugin_file.written("", "opencode", program, "/data", 30), "utf-8")
    script = """
        const hooks = await (await import("./plugin.mjs")).default.server({ directory: "." });
        const parts = [{ id: "prt_1", type: "text", text: "Fix it" }];
        const result = { output: "no", metadata: { exit: 1 } };
        await hooks["chat.message"]({ sessionID: "s" }, { message: { id: "m" }, parts });
        await hooks["tool.execute.after"]({ tool: "bash", sessionID: "s", args: { command: "x" } }, result);
        await hooks.event({ event: { type: "session.idle", properties: { sessionID: "s" } } });
        await hooks.event({ event: { type: "session.created" } });
        await hooks.dispose();
        console.log(parts.length, result.output);
    """
    command = ["node", "--input-type=module", "-e", script]
    assert subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60) == "1 no\n"
