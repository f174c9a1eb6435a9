"""When the user last looked at Today. Looks on one day, or a few hours apart, are one visit."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from memtui.errors import Busy
from memtui.memory import Memory
from memtui.text.dates import local_day

_SAME_VISIT_SECONDS = 4 * 3600  # so that midnight does not end one


def last_visit(memory: Memory, now: float) -> float | None:
    """The end of the visit before the one at `now`, or None if there was none."""
    visits: Sequence[float | None] = memory.preference(_key(memory), (None, None))
    before, latest = visits
    if latest is None or local_day(latest) >= local_day(now) or now - latest < _SAME_VISIT_SECONDS:
        return before
    return latest


def record_visit(memory: Memory, now: float) -> None:
    """A visit that a busy store cannot record only leaves its sessions new for longer."""
    with suppress(Busy):
        memory.set_preference(_key(memory), (last_visit(memory, now), now))


def _key(memory: Memory) -> str:
    return "visits" if memory.everything else f"visits to {memory.project.key}"
