"""The provider that runs the user's own Codex, with their login and nothing else of theirs.

No flag keeps out the user's `AGENTS.md`, so Codex gets an empty home with a link to the login. No flag takes
away the tools that its catalogue gives a model either, so it gets a copy of the catalogue without them.
"""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

import tomlkit

from memtui.llm.exchange import ModelError, Question, StreamedReply, refusal
from memtui.llm.headless import Event, Headless, headless
from memtui.text.encoding import decode

_FLAGS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--sandbox=read-only")
# The user's settings that say whom to ask, how to log in, and what Codex may report.
_CARRIED = (
    "model model_provider model_providers openai_base_url chatgpt_base_url cli_auth_credentials_store"
    " forced_login_method forced_chatgpt_workspace_id analytics feedback otel"
)
_FEATURES_OFF = (
    "api_key_model_discovery apps browser_use computer_use daemon_auto_start daemon_updates goals hooks"
    " image_generation in_app_updates memories model_catalog_lookup multi_agent multi_agent_v2 plugins"
    " remote_plugin shell_snapshot shell_tool sleep_tool tool_suggest unbounded_connection_retries"
    " unified_exec view_image"
)
_SETTINGS = {
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "web_search": "disabled",
    "agents": {"enabled": False},
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "tools": {"experimental_request_user_input": {"enabled": False}, "update_plan": {"enabled": False}},
}
_FEATURES = dict.fromkeys(_FEATURES_OFF.split(), False)
# `$name` in a quoted log would send the user's skill of that name, so a space of no width follows each `$`.
_DEFUSED = "$\u200b"
_NO_TOOLS: dict[str, object] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "supports_search_tool": False,
    "tool_mode": None,
}
_LOGGED_OUT = "Codex is not logged in; run `codex login`"


def stream(question: Question, reply: StreamedReply) -> Generator[str, None, None]:
    """Yield the answer, which comes whole, while filling in `reply`. Every fault becomes a ModelError."""
    with headless("Codex", "codex", question, reply) as client:
        home, empty = question.locations.codex, client.folder / "home"
        empty.mkdir()
        client.environment["CODEX_HOME"] = str(empty)
        files = {
            "model_instructions_file": client.write("system.txt", question.system),
            "model_catalog_json": client.write("models.json", _catalogue(client)),
        }
        settings = _users_settings(home / "config.toml") | _SETTINGS | files
        in_keyring = settings.get("cli_auth_credentials_store") in ("keyring", "auto")
        set_up = _in_users_home if in_keyring and not (home / "auth.json").exists() else _in_empty_home
        arguments = [*_FLAGS, *set_up(client, home, settings)]
        arguments += [f"--model={question.settings.name}"] if question.settings.name else []
        answer = ""
        with closing(client.events([*arguments, "-"], question.prompt.replace("$", _DEFUSED))) as events:
            for event in events:
                answer = _read(event, reply).replace(_DEFUSED, "$") or answer
        reply.received += answer
        yield answer


def _in_empty_home(client: Headless, home: Path, settings: dict[str, Any]) -> list[str]:
    """Give Codex the user's login, and `settings`. Returns the flags that this takes."""
    login, has_key = home / "auth.json", any(map(os.environ.get, ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN")))
    if settings.get("model_provider", "openai") == "openai" and not (login.exists() or has_key):
        raise ModelError(_LOGGED_OUT)
    own = Path(client.environment["CODEX_HOME"])
    (own / "config.toml").write_text(tomlkit.dumps(settings | {"features": _FEATURES}), "utf-8")
    for file in filter(Path.exists, (login, home / ".env")):
        # A link and not a copy: Codex renews a login in place, and the old token then stops working.
        (os.link if os.name == "nt" else os.symlink)(file, own / file.name)
    return []


def _in_users_home(client: Headless, home: Path, settings: dict[str, Any]) -> list[str]:
    """The same for a login in the keyring, which files it under the home's path."""
    for rules in (home / "AGENTS.override.md", home / "AGENTS.md"):
        if rules.is_file() and rules.stat().st_size:
            raise ModelError(
                f"Codex would send {rules} along, since its login is in the keyring; set"
                ' cli_auth_credentials_store = "file" in its config.toml and run `codex login`'
            )
    client.environment["CODEX_HOME"] = str(home)
    return [
        "--ignore-user-config",
        *(f"--config={name}={_inline(value)}" for name, value in settings.items()),
        *(f"--disable={name}" for name in _FEATURES),
    ]


def _users_settings(file: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(decode(file.read_bytes()).text) if file.is_file() else {}
    except ValueError as error:
        raise ModelError(f"{file}: not valid TOML: {error}") from None
    return {name: settings[name] for name in _CARRIED.split() if name in settings}


def _inline(value: Any) -> str:
    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    return "{" + ",".join(f"{_inline(key)}={_inline(inner)}" for key, inner in value.items()) + "}"


def _catalogue(client: Headless) -> str:
    (bundled,) = client.events(["debug", "models", "--bundled"])
    return json.dumps({"models": [model | _NO_TOOLS for model in bundled["models"]]})


def _read(event: Event, reply: StreamedReply) -> str:
    kind, item = event.get("type"), event.get("item") or {}
    if kind in ("error", "turn.failed"):
        _check_error(str(event.get("error", event).get("message")), reply, final=kind == "turn.failed")
    elif kind == "turn.started":
        reply.reached = True
    elif kind == "turn.completed":
        reply.stop = "end_turn"
        reply.record(event.get("usage") or {})
    elif item and item.get("type") not in ("agent_message", "reasoning", "error"):
        raise ModelError("Codex used a tool although it was given none, so it was stopped")
    return item["text"] if (kind, item.get("type")) == ("item.completed", "agent_message") else ""


def _check_error(message: str, reply: StreamedReply, *, final: bool) -> None:
    """Codex reports each attempt that fails, and tries again even when that cannot help."""
    status = int(found[1]) if (found := re.search(r"status:? (\d{3})\b", message)) else 0
    if status == 401 or re.search(r"(?:sign|log) in again", message):
        reply.reached = False
        raise ModelError(_LOGGED_OUT)
    if final:
        why = "the usage limit was reached" if "usage limit" in message else "it got no answer"
        raise ModelError(f"Codex failed: {refusal(status) if status else why}")
