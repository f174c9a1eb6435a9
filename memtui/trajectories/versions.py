"""The versions of the readers and of redaction, apart so that a sync can check them and load neither."""

from __future__ import annotations

from memtui.store.trajectories import Agent

# Raise one when the same log would give other steps, episodes or fixes: the next sync reads those logs again.
VERSIONS: dict[Agent, int] = {"claude-code": 6, "codex": 5, "openclaw": 5, "generic": 5}
# Raise this when more is redacted: the next sync redacts all that is already stored.
REDACTION = 2
