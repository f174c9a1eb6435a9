"""The versions of the readers and of redaction, apart so that a sync can check them and load neither."""

from __future__ import annotations

from memtui.trajectories.agents import AGENTS

VERSIONS = {name: agent.version for name, agent in AGENTS.items()}
# Raise this when more is redacted: the next sync redacts all that is already stored.
REDACTION = 2
