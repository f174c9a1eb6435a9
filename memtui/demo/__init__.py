"""An invented project to try memtui on: `stacks`, a public library's catalogue.

Only what its agents wrote is stored. Episodes, payloads, the queue and the diary come from the real pipeline.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from pathlib import Path

from memtui.demo.builder import build, let_agent_change_a_note
from memtui.demo.logs import ScriptSession
from memtui.desk.visits import record_visit
from memtui.memory import Memory

TASKS = (
    "the catalogue shows a returned book as on loan",
    "add a column to bookings in a new migration",
    "fix a flaky test that only fails in CI",
    "대출 연장 기능을 고쳐줘",
    "put a hot potato in the fridge",
    "put a newspaper on the sofa",
)
NIGHTS = 7


@contextmanager
def open_demo(today: date | None = None) -> Iterator[Memory]:
    """A synced and dreamed memory of the two weeks before `today`, in a folder that is deleted on exit."""
    today = today or date.today()
    with tempfile.TemporaryDirectory(prefix="memtui-demo-", ignore_cleanup_errors=True) as base:
        project = build(Path(base).resolve(), today)
        with Memory(cwd=project.root, locations=project.locations) as memory:
            memory.sync()
            memory.sync([project.household_run])
            let_agent_change_a_note(project, today)
            memory.notes.observe()
            for session in project.sessions:
                _hand_over(memory, session)
            for days_ago in reversed(range(NIGHTS)):
                memory.dream(today - timedelta(days=days_ago))
            record_visit(memory, datetime.combine(today - timedelta(days=2), time(9, 10)).timestamp())
            yield memory


def _hand_over(memory: Memory, session: ScriptSession) -> None:
    """Give the marked prompts the payloads that they would have had at the time."""
    for prompt, event in pairwise(session.events):
        if event.kind != "handover":
            continue
        then = prompt.time.timestamp()
        payload = memory.curator.curate(prompt.text, curator="offline", not_session=session.id, before=then)
        if payload.sources:
            # The hook keeps a weak match to itself, but an agent that asks is given one.
            memory.handovers.log(payload, session.id, "hook" if payload.confident else "mcp", at=then)
            if event.text == "helpful":
                memory.handovers.rate(payload.id, True)
