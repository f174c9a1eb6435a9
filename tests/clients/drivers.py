"""For each client: its settings, its command line, and the calls that run, edit, delegate or use MCP."""

import json
import re
from pathlib import Path

import tomlkit

from tests.clients import model, packages, shop
from tests.clients.box import KEY, Box
from tests.clients.inside import Result
from tests.clients.model import Call, Part


class Driver:
    name: str
    line = ""  # tells apart the packages of one client
    briefs_subagents = True
    lists_servers = ("mcp", "list")

    def __init__(self, box: Box):
        self.box = box
        self.package = packages.installed(self.name + self.line)
        self.project = box.home / "shop"

    def set_up(self, more: dict[Path, str]) -> None:
        """Write the client's settings, these other files, and the project as a git repository."""
        for file, text in (self.settings() | more).items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")
        shop.write(self.project)
        self.box.run("git", "init", "--quiet", cwd=self.project)

    def memtui(self, *args) -> Result:
        return self.box.run("memtui", *args, cwd=self.project)

    def session(self, *parts: Part) -> Result:
        """A new session on the first part's task. The other parts are its subagents'."""
        return self.box.run(*self.program, *self.arguments(parts[0].task), cwd=self.project, parts=parts)

    def mcp_servers(self) -> list[str]:
        """The words of the client's own list of its MCP servers."""
        listed = self.box.run(*self.program, *self.lists_servers, cwd=self.project)
        return re.findall(r"[\w./-]+", listed.out + listed.err)

    def trust_hooks(self) -> None:
        """Do what the user must do after `memtui install`."""


class ClaudeDriver(Driver):
    name = "claude"

    def settings(self) -> dict[Path, str]:
        allowed = {"allow": ["Bash", "Read", "Edit", "Write", "Agent", "mcp__memtui"]}
        return {self.box.locations.claude / "settings.json": json.dumps({"permissions": allowed}, indent=2)}

    @property
    def program(self):
        # The package's install script, which is not run, would link to this file.
        return [min(self.package.parent.glob("claude-code-linux-*")) / "claude"]

    def arguments(self, task):
        return ["--print", task, "--permission-mode", "acceptEdits"]

    def run(self, command):
        return [Call("Bash", {"command": command})]

    def edit(self, file, old, new):
        path = {"file_path": str(self.project / file)}
        return [Call("Read", path), Call("Edit", {**path, "old_string": old, "new_string": new})]

    def create(self, file, line):
        return [Call("Write", {"file_path": str(self.project / file), "content": f"{line}\n"})]

    def mcp(self, tool, arguments, until=""):
        return [Call(f"mcp__memtui__{tool}", arguments, until=until)]

    def delegate(self, task):
        how = {"description": "Helper", "subagent_type": "general-purpose", "run_in_background": False}
        return [Call("Agent", {"prompt": task, **how})]


class CodexDriver(Driver):
    """In code mode, the default, where the model's one tool runs a script that calls the others."""

    name = "codex"
    _ONLINE_FEATURES = (
        "api_key_model_discovery",
        "apps",
        "daemon_auto_start",
        "daemon_updates",
        "in_app_updates",
        "model_catalog_lookup",
        "plugins",
        "remote_plugin",
    )

    @property
    def _config(self):
        return self.box.locations.codex / "config.toml"

    @property
    def program(self):
        return [self.box.node, self.package / "bin" / "codex.js"]

    def settings(self) -> dict[Path, str]:
        provider = {"base_url": f"{model.URL}/v1", "wire_api": "responses", "env_key": "SCRIPTED_MODEL_KEY"}
        config = {
            "model_provider": "scripted",
            "check_for_update_on_startup": False,
            "cli_auth_credentials_store": "file",
            "web_search": "disabled",
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "otel": dict.fromkeys(("exporter", "metrics_exporter", "trace_exporter"), "none"),
            "features": dict.fromkeys(self._ONLINE_FEATURES, False),
            "model_providers": {"scripted": {"name": "scripted", **provider}},
            "projects": {str(self.project): {"trust_level": "trusted"}},
        }
        return {self._config: tomlkit.dumps(config)}

    def trust_hooks(self):
        """Ask Codex for each hook's hash, and record it as its `/hooks` screen does."""
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        say = "".join(json.dumps(message) + "\n" for message in messages)
        ran = self.box.run(*self.program, "app-server", cwd=self.project, say=say, until='"id":2')
        (listed,) = [reply for reply in map(json.loads, ran.out.splitlines()) if reply.get("id") == 2]
        hooks = listed["result"]["data"][0]["hooks"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        with self._config.open("a", encoding="utf-8") as config:
            config.write("\n" + tomlkit.dumps({"hooks": {"state": state}}))

    def arguments(self, task):
        return ["exec", "--sandbox", "workspace-write", task]

    def _script(self, tool, argument, until=""):
        return [Call("exec", f"text(await tools.{tool}({json.dumps(argument)}));", until=until)]

    def _patch(self, *lines):
        return self._script("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))

    def run(self, command):
        # A login shell would drop this Python from PATH.
        return self._script("exec_command", {"cmd": command, "login": False})

    def edit(self, file, old, new):
        return self._patch(f"*** Update File: {file}", "@@", f"-{old}", f"+{new}")

    def create(self, file, line):
        return self._patch(f"*** Add File: {file}", f"+{line}")

    def mcp(self, tool, arguments, until=""):
        return self._script(f"mcp__memtui__{tool}", arguments, until)

    def delegate(self, task):
        return [
            Call(
                "spawn_agent", {"task_name": "helper", "message": task, "fork_turns": "none"}, "collaboration"
            ),
            Call("wait_agent", {"timeout_ms": 120_000}, "collaboration"),
        ]


class OpenClawDriver(Driver):
    name = "openclaw"
    _PORT = 8151
    _WITH_GATEWAY = f"""
        "$1" "$2" gateway run >&2 & gateway=$!
        trap 'kill $gateway; wait' EXIT
        until curl --silent --fail --output /dev/null 127.0.0.1:{_PORT}/readyz; do
            kill -0 $gateway || exit; sleep 1
        done
        "$@"
    """

    def __init__(self, box):
        super().__init__(box)
        self.project = box.locations.openclaw / "workspace"
        self._sessions = 0

    def settings(self) -> dict[Path, str]:
        provider = {"api": "anthropic-messages", "baseUrl": model.URL, "apiKey": KEY}
        provider["models"] = [{"id": "actor", "name": "actor", "contextWindow": 200_000}]
        config = {
            "agents": {"defaults": {"model": {"primary": "scripted/actor"}}},
            "models": {"providers": {"scripted": provider}, "catalogRefresh": {"enabled": False}},
            "gateway": {"mode": "local", "bind": "loopback", "port": self._PORT, "auth": {"token": KEY}},
            "memory": {"search": {"enabled": False}},
            "plugins": {"allow": ["memory-core"]},  # without a list, it loads every bundled plugin
            "telemetry": {"enabled": False},
            "update": {"checkOnStart": False},
        }
        return {self.box.locations.openclaw / "openclaw.json": json.dumps(config, indent=2)}

    @property
    def program(self):
        return [self.box.node, self.package / "openclaw.mjs"]

    def session(self, *parts):
        """Subagents need the gateway. Other sessions do without, so that both ways are tried."""
        command = [*self.program, *self.arguments(parts[0].task)]
        command = ["bash", "-c", self._WITH_GATEWAY, "-", *command] if parts[1:] else [*command, "--local"]
        return self.box.run(*command, cwd=self.project, parts=parts)

    def arguments(self, task):
        self._sessions += 1
        where = ["--agent", "main", "--session-key", f"agent:main:task-{self._sessions}"]
        return ["agent", *where, "--message", task]

    def run(self, command):
        return [Call("exec", {"command": command})]

    def edit(self, file, old, new):
        return [Call("edit", {"path": file, "edits": [{"oldText": old, "newText": new}]})]

    def create(self, file, line):
        return [Call("write", {"path": file, "content": f"{line}\n"})]

    def mcp(self, tool, arguments, until=""):
        return [Call("tool_call", {"id": f"memtui__{tool}", "args": arguments}, until=until)]

    def delegate(self, task):
        return [Call("tool_call", {"id": "sessions_spawn", "args": {"task": task}})]


class GeminiDriver(Driver):
    name = "gemini"
    briefs_subagents = False

    def settings(self) -> dict[Path, str]:
        config = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": model.GEMINI},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
        }
        folder = self.box.home / ".gemini"
        return {
            folder / "settings.json": json.dumps(config, indent=2),
            folder / "trustedFolders.json": json.dumps({str(self.project): "TRUST_FOLDER"}),
        }

    @property
    def program(self):
        return [self.box.node, self.package / "bundle" / "gemini.js"]

    def arguments(self, task):
        return ["--approval-mode", "yolo", "--prompt", task]

    def run(self, command):
        return [Call("run_shell_command", {"command": command})]

    def edit(self, file, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change the line."}
        return [Call("replace", {"file_path": str(self.project / file), **change})]

    def create(self, file, line):
        return [Call("write_file", {"file_path": str(self.project / file), "content": f"{line}\n"})]

    def mcp(self, tool, arguments, until=""):
        return [Call(f"mcp_memtui_{tool}", arguments, until=until)]

    def delegate(self, task):
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": task})]


class QwenDriver(GeminiDriver):
    name = "qwen"

    def settings(self) -> dict[Path, str]:
        config = {
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False},
            "model": {"name": "actor"},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "anthropic"}},
            "telemetry": {"enabled": False},
        }
        return {self.box.home / ".qwen" / "settings.json": json.dumps(config, indent=2)}

    @property
    def program(self):
        return [self.box.node, self.package / "cli-entry.js"]

    def edit(self, file, old, new):
        path = {"file_path": str(self.project / file)}
        return [Call("read_file", path), Call("edit", {**path, "old_string": old, "new_string": new})]

    def mcp(self, tool, arguments, until=""):
        return [Call(f"mcp__memtui__{tool}", arguments, until=until)]

    def delegate(self, task):
        how = {"description": "Helper", "subagent_type": "general-purpose", "run_in_background": False}
        return [Call("agent", {"prompt": task, **how})]


class CopilotDriver(Driver):
    name = "copilot"

    def settings(self) -> dict[Path, str]:
        config = {"trustedFolders": [str(self.project)]}
        return {self.box.home / ".copilot" / "config.json": json.dumps(config, indent=2)}

    @property
    def program(self):
        return [min(self.package.parent.glob("copilot-linux-*")) / "copilot"]

    def arguments(self, task):
        return ["--allow-all-tools", "--prompt", task]

    def run(self, command):
        return [Call("bash", {"command": command, "description": "Run it"})]

    def edit(self, file, old, new):
        return [Call("edit", {"path": str(self.project / file), "old_str": old, "new_str": new})]

    def create(self, file, line):
        return [Call("create", {"path": str(self.project / file), "file_text": f"{line}\n"})]

    def mcp(self, tool, arguments, until=""):
        return [Call(f"memtui-{tool}", arguments, until=until)]

    def delegate(self, task):
        how = {"name": "helper", "description": "Helper", "agent_type": "general-purpose", "mode": "sync"}
        return [Call("task", {"prompt": task, **how})]


class OpenCodeDriver(Driver):
    name = "opencode"

    def settings(self) -> dict[Path, str]:
        config = {
            "$schema": "https://opencode.ai/config.json",  # or the client adds it
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": {"baseURL": f"{model.URL}/v1"}}},
            "share": "disabled",
        }
        return {self.box.home / ".config" / "opencode" / "opencode.json": json.dumps(config, indent=2)}

    @property
    def program(self):
        return [min(self.package.parent.glob("opencode-linux-*")) / "bin" / "opencode"]

    def arguments(self, task):
        return ["run", *task.split(" ")]  # it would put quotes around one argument that has spaces

    def run(self, command):
        return [Call("bash", {"command": command, "description": "Run it"})]

    def edit(self, file, old, new):
        path = {"filePath": str(self.project / file)}
        return [Call("read", path), Call("edit", {**path, "oldString": old, "newString": new})]

    def create(self, file, line):
        return [Call("write", {"filePath": str(self.project / file), "content": f"{line}\n"})]

    def mcp(self, tool, arguments, until=""):
        return [Call(f"memtui_{tool}", arguments, until=until)]

    def delegate(self, task):
        return [Call("task", {"prompt": task, "description": "Helper", "subagent_type": "general"})]


class OpenCode2Driver(OpenCodeDriver):
    line = "2"
    lists_servers = ("debug", "config")  # `mcp list` answers before a new server has read its settings

    @property
    def program(self):
        return [min(self.package.parent.glob("cli-linux-*")) / "bin" / "opencode", "--standalone"]

    def run(self, command):
        return [Call("shell", {"command": command})]

    def edit(self, file, old, new):
        path = {"path": str(self.project / file)}
        return [Call("read", path), Call("edit", {**path, "oldString": old, "newString": new})]

    def create(self, file, line):
        return [Call("write", {"path": str(self.project / file), "content": f"{line}\n"})]

    def mcp(self, tool, arguments, until=""):
        code = f"return await tools.memtui.{tool}({json.dumps(arguments)});"
        return [Call("execute", {"code": code}, until=until)]

    def delegate(self, task):
        return [Call("subagent", {"prompt": task, "description": "Helper", "agent": "general"})]


_ALL = (ClaudeDriver, CodexDriver, OpenClawDriver, GeminiDriver, QwenDriver, CopilotDriver, OpenCodeDriver)
DRIVERS = {driver.name + driver.line: driver for driver in (*_ALL, OpenCode2Driver)}
