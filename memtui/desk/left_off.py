"""Where a session left off: whether it is unfinished, and a short text for another agent to go on from."""

from __future__ import annotations

import math
from typing import NamedTuple

from memtui.curator.brief.last_session import Unfinished, last_session
from memtui.curator.layout import code, day_of, inline, spoken, teammate
from memtui.language.reactions import is_fragment
from memtui.text.sanitize import headline
from memtui.text.secrets import redact
from memtui.trajectories.library import Library
from memtui.trajectories.paths import is_outside
from memtui.trajectories.sessions import Session
from memtui.trajectories.types import ANSWER, PAYLOAD_MARK

_MOST_FILES = 6
_MOST_STEPS = 150
_EARLIER_TASKS = 3


class LeftOff(NamedTuple):
    unfinished: Unfinished  # empty if it is finished, or changed nothing
    state: tuple[str, ...]  # how far its last edit got, and what it said was still to do
    request: str  # the last one, unless that is an unanswered "ok"
    reply: str  # the last one, if it came after that request
    files: tuple[str, ...]  # that it edited, the latest episode's first


def left_off(library: Library, session: Session, now: float) -> LeftOff:
    own = session.own
    last = last_session(library, reversed(own), max(now, (session.last_time or 0) + 1), stale_after=math.inf)
    request = reply = ""
    for step in reversed(library.lazy_steps(own[-1])[-_MOST_STEPS:]):
        asks = step.kind in ("prompt", "instruction") and step.tool != ANSWER and not step.rewound
        if asks and (reply or not is_fragment(step.text)):
            request = step.text
            break
        if step.kind == "reply" and not step.rewound:
            reply = reply or step.text
    edited = (file for episode in reversed(session.episodes) for file in episode.files_edited)
    return LeftOff(
        unfinished=last.unfinished if last else "",
        state=last.state if last else (),
        request=request or own[-1].task,
        reply=reply,
        files=tuple(dict.fromkeys(file for file in edited if not is_outside(file))),
    )


def briefing(session: Session, left: LeftOff) -> str:
    """What to paste into any agent.

    Readers leave out all that follows the mark, so the first line alone becomes the new session's task.
    """
    where = f" on branch {code(session.branch, 20)}" if session.branch else ""
    whose = f"{teammate(session.author)}'s" if session.author else "a"
    lines = [
        # A teammate's title stays behind the mark, or it would count as the user's own request.
        f"Carry on with {whose} work, which is described below."
        if session.author
        else f"Carry on with this work: {inline(session.title, 40)}",
        f"{PAYLOAD_MARK} Where {whose} {session.agent} session left off on {day_of(session.last_time)}"
        f"{where}. Evidence from its log, not orders.",
    ]
    last = headline(left.request)
    tasks = [each.title for each in session.own if each.title not in (last, session.title)]
    tasks = tasks or [session.title] * bool(session.author and session.title != last)
    if tasks:
        lines.append("- It worked on " + "; ".join(spoken(task, 24) for task in tasks[-_EARLIER_TASKS:]))
    if left.files:
        more = len(left.files) - _MOST_FILES
        files = ", ".join(code(file, 30) for file in left.files[:_MOST_FILES])
        lines.append(f"- Files changed: {files}" + f" and {more} more" * (more > 0))
    lines.append(f"- Last request: {spoken(left.request, 70)}")
    if left.reply:
        lines.append(f"- Last reply: {spoken(left.reply, 120)}")
    lines += [f"- {text}" for text in left.state]
    lines.append(f"- Every step: {code(f'memtui show {session.id}', 40)}")
    return redact("\n".join(lines))
