import json
import shutil
import subprocess

import pytest

from memtui.agents import install, openclaw
from memtui.text import json5
from tests.agents.client import connect
from tests.support import snapshot

NODE = shutil.which("node")
OWN = """// my assistant
{
  agents: { defaults: { workspace: '~/desk' } }, /* not "~/.openclaw" */
  mcp: {
    servers: {
      db: { command: 'db', url: "https://example.invalid//x" } // staging
    },
  },
  plugins: {
    allow: ['voice',],
    entries: {
      // none yet
    },
  },
}
"""
# Registers the plugin, plays [handler, event, context] triples to it and prints what each returned.
HOST = """
const [plugin, config, calls] = JSON.parse(process.argv[1]);
const on = {};
(await import(plugin)).default.register({
  pluginConfig: config,
  on: (name, handler) => (on[name] = handler),
  registerAgentToolResultMiddleware: (handler) => (on.tool = handler),
});
const results = [];
for (const [name, event, ctx] of calls) results.push(await on[name](event, ctx));
console.log(JSON.stringify(results));
"""
CONTEXT = {"sessionId": "s", "agentId": "work", "workspaceDir": "/desk", "trigger": "user"}
PROMPT = ["before_prompt_build", {"prompt": "fix $(it)", "messages": []}, CONTEXT]


@pytest.fixture
def file(memory):
    memory.locations.openclaw.mkdir(exist_ok=True)
    return memory.locations.openclaw / "openclaw.json"


@pytest.mark.parametrize("content", [None, "", "{}", "{plugins:{allow:[]}}", OWN, OWN.replace("\n", "\r\n")])
def test_the_settings_come_back_byte_for_byte_and_both_ways_can_be_undone(memory, file, content):
    if content is not None:
        file.write_bytes(content.encode())
    before = snapshot(file.parent)

    connect(memory, "openclaw")
    connected, found = snapshot(file.parent), install.connection(memory, "openclaw")
    assert found.hooks and found.servers and not (found.hooks_off or found.problems or found.lacks)
    assert connect(memory, "openclaw") is None
    connect(memory, "openclaw", remove=True)
    assert snapshot(file.parent) == before and not openclaw.plugin_folder(memory.locations).exists()

    memory.history.undo()
    assert snapshot(file.parent) == connected
    memory.history.undo()
    assert snapshot(file.parent) == before


def test_the_entries_are_added_beside_the_users_and_later_edits_are_kept(folders, memory, file):
    file.write_text(OWN)
    connect(memory, "openclaw")
    settings = json5.loads(file.read_text())
    server = settings["mcp"]["servers"]["memtui"]
    assert server["args"][-3:] == ["mcp", "--dir", str(folders.user / "desk")]
    assert server["env"]["MEMTUI_HOME"] == str(folders.home)
    assert settings["plugins"]["allow"] == ["voice", "memtui"]

    file.write_text(file.read_text().replace("staging", "live"))
    connect(memory, "openclaw", remove=True)
    assert file.read_text() == OWN.replace("staging", "live")


def test_uninstall_never_opens_the_list_of_allowed_plugins():
    text = "{plugins: {allow: ['memtui']}}"
    assert openclaw.without_entries(text) == text


@pytest.mark.parametrize("content", ["{a: }", "[]", "{plugins: 3}", "{plugins: {allow: 'x'}}", "[" * 9_999])
def test_invalid_settings_are_left_alone(cli, file, content):
    file.write_text(content)
    ran = cli("install", "openclaw")
    assert ran.code == 2 and str(file) in ran.err
    assert snapshot(file.parent) == {file.name: content.encode()}


def test_doctor_says_when_the_plugin_is_off_old_or_gone(memory, cli, file):
    file.write_text("{plugins: {enabled: false}}")
    assert "turns the plugin off" in cli("install", "openclaw").err
    plugin = openclaw.plugin_folder(memory.locations)
    (plugin / "index.js").write_text("// older")
    (plugin / "package.json").unlink()

    report = cli("doctor", "--json").json

    assert report["clients"][2]["hooks"][0]["works"] and report["clients"][2]["lacks"]
    assert "is missing" in report["problems"][0] and "plugin off" in report["problems"][1]


def play(memory, script, *calls, timeout=30):
    connect(memory, "openclaw")
    plugin = (openclaw.plugin_folder(memory.locations) / "index.js").as_uri()
    command = "/bin/sh" if script else "/no/such/memtui"
    config = {"command": command, "args": ["-c", script], "timeout": timeout, "stateDir": "/state"}
    argv = [NODE, "--input-type=module", "-e", HOST, json.dumps([plugin, config, calls])]
    return json.loads(subprocess.run(argv, capture_output=True, check=True).stdout)


def ran(code):
    result = {"content": [{"type": "text", "text": "no pg"}], "details": {"exitCode": code}}
    return ["tool", {"toolName": "exec", "args": {"command": "make"}, "result": result}, {"sessionId": "s"}]


@pytest.mark.skipif(not NODE, reason="needs Node.js")
def test_the_plugin_sends_each_moment_and_passes_the_answer_on(memory, tmp_path):
    seen, answer = tmp_path / "seen", json.dumps({"hookSpecificOutput": {"additionalContext": "past"}})
    heartbeat = [*PROMPT[:2], CONTEXT | {"trigger": "heartbeat"}]
    ends = [[name, {}, CONTEXT] for name in ("agent_end", "after_compaction")]
    script = f"(cat; echo) >> '{seen}'; echo '{answer}'"

    results = play(memory, script, heartbeat, PROMPT, PROMPT, ran(0), ran(2), *ends, PROMPT)

    events = [json.loads(line) for line in seen.read_text().splitlines()]
    assert [event.get("source", event["hook_event_name"]) for event in events] == [
        *("startup", "UserPromptSubmit", "UserPromptSubmit", "PostToolUseFailure", "Stop"),
        *("compact", "UserPromptSubmit"),
    ]
    assert {(e["client"], e["session_id"], e["cwd"]) for e in events} == {("openclaw", "s", "/desk")}
    assert (events[1]["prompt"], events[3]["error"]) == ("fix $(it)", "Exit code 2\nno pg")
    assert events[4]["transcript_path"] == "/state/agents/work/agent/openclaw-agent.sqlite"
    assert results[:4] == [None, {"prependContext": "past\n\npast"}, {"prependContext": "past"}, None]
    assert [block["text"] for block in results[4]["result"]["content"]] == ["no pg", "past"]


@pytest.mark.skipif(not NODE, reason="needs Node.js")
@pytest.mark.parametrize("script", ["", "exit 3", "echo not json", "echo null", "exec sleep 600"])
def test_a_hook_that_fails_or_hangs_never_breaks_a_turn(memory, script):
    assert play(memory, script, PROMPT, ran(1), ["tool", {}, {}], timeout=0.2) == [None] * 3
