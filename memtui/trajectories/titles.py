"""One line that names an episode or a session. A fragment such as "merged" names nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence

from memtui.language.reactions import is_fragment
from memtui.text.sanitize import one_line
from memtui.text.sentences import sentences
from memtui.trajectories.types import ANSWER, Step

TITLE_CHARS = 120
_READ_CHARS = 1_000
_PROMPTS_TRIED = 12
_ANSWERED = " → "
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")


def headline(request: str) -> str:
    """A request on one line. One that comes with a document, such as a plan, takes that document's title."""
    start = request[:_READ_CHARS]
    titles = (line[2:] for line in start.split("\n", 4)[:4] if line.startswith("# "))
    return one_line(_LINK.sub(r"\1", next(titles, start)), TITLE_CHARS)


def episode_title(task: str, steps: Sequence[Step]) -> str:
    """The task; for a fragment, a later request that says more, or else the fragment with its answer."""
    title = headline(task)
    if not is_fragment(title):
        return title
    kept = [step for step in steps if not step.rewound]
    asked = [step for step in kept if step.kind in ("prompt", "instruction") and step.tool != ANSWER]
    for step in asked[:_PROMPTS_TRIED]:
        if not step.correction and not is_fragment(later := headline(step.text)):
            return later
    reply = next((step.text for step in reversed(kept) if step.kind == "reply"), "")
    said = sentences(_LINK.sub(r"\1", reply[:_READ_CHARS]).replace("**", "").lstrip("# "))[:2]
    return one_line(_ANSWERED.join(filter(None, [title, " ".join(said)])), TITLE_CHARS)


def session_title(titles: Sequence[str]) -> str:
    """Of a session's episode titles, the first that is no fragment."""
    whole = (title for title in titles if not is_fragment(title.partition(_ANSWERED)[0]))
    return next(whole, titles[0] if titles else "")
