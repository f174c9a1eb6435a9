"""Save a choice of models in `config.toml`, as a change that can be undone and that touches nothing else."""

from __future__ import annotations

import tomllib
from typing import Any

import tomlkit

from memtui.agents.clients import editable_toml
from memtui.agents.install import addition
from memtui.config import Settings, plain_name, settings_in
from memtui.memory import Memory
from memtui.notes.plan import Plan

# The provider comes first, since the defaults of the others depend on it.
_KEYS = [("model", key) for key in ("provider", "name", "url", "key_variable", "judge", "dream")]
_KEYS += [("curator", "default"), ("meaning", "enabled"), ("meaning", "model")]


def plan(memory: Memory, wanted: Settings) -> Plan:
    """The edit after which the file gives `wanted`'s models and their uses. It has none if it does now."""
    file = memory.locations.config_file

    def rewrite(text: str) -> str:
        for table, key in _KEYS:
            now = settings_in(tomllib.loads(text), file)[0]
            if (value := getattr(getattr(wanted, table), key)) != getattr(getattr(now, table), key):
                text = _with(text, table, key, value)
        return text

    edit = addition(file, rewrite)
    changed = (edit.before or b"") != edit.after
    summary = f"Use {wanted.model.provider} as the model's provider"
    if wanted.meaning != memory.settings.meaning:
        summary = "Match by meaning too" if wanted.meaning.enabled else "Match by words alone"
    return Plan(summary, (edit,) if changed else ())


def _with(text: str, table: str, key: str, value: object) -> str:
    document = editable_toml(text)
    section: Any = next((document[name] for name in document if plain_name(name) == table), None)
    newline = "\r\n" if "\r\n" in text else "\n"
    if section is None:
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        return text + gap + tomlkit.dumps({table: {key: value}}).replace("\n", newline)
    section[next((name for name in section if plain_name(name) == key), key)] = value
    edited = document.as_string()
    # tomlkit ends a line that it adds with a bare line feed.
    return (
        edited.replace("\r\n", "\n").replace("\n", newline)
        if "\n" not in text.replace(newline, "")
        else edited
    )
