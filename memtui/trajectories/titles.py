"""One line that names an episode or a session. A fragment such as "merged" names nothing."""

from __future__ import annotations

from collections.abc import Sequence

from memtui.language.reactions import is_fragment
from memtui.store.episodes import StoredEpisode
from memtui.text.sanitize import headline, one_line, without_links
from memtui.text.sentences import sentences
from memtui.trajectories.types import ANSWER, ANSWERED, Step

TITLE_CHARS = 120
_READ_CHARS = 1_000
_PROMPTS_TRIED = 12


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
    said = sentences(without_links(reply[:_READ_CHARS]).replace("**", "").lstrip("# "))[:2]
    return one_line(ANSWERED.join(filter(None, [title, " ".join(said)])), TITLE_CHARS)


def session_title(episodes: Sequence[StoredEpisode]) -> str:
    """The first episode's title that is no fragment, or else the first task."""
    whole = (one.title for one in episodes if not is_fragment(one.title.partition(ANSWERED)[0]))
    return next(whole, headline(episodes[0].task) if episodes else "")
