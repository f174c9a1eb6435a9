"""What teammates decided about the same proposals. It is shown, and never changes a status or a score."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from memtui.dream.concepts import Similarity
from memtui.dream.decisions import DecidedLessons
from memtui.dream.types import Proposal, Theme
from memtui.store.dreams import Decision
from memtui.store.team_decisions import TeamDecision


def with_decisions(proposals: Iterable[Proposal], made: Iterable[TeamDecision]) -> list[Proposal]:
    """The proposals, each with every member's closest decision. `made` is newest first, which breaks ties.

    Ids differ between machines, so they are matched as the user's own are: by lessons, and their rewordings.
    """
    proposals, others = list(proposals), [one for one in made if not one.here]
    if not others:
        return proposals
    rows = [
        Decision(one.kind, lesson.fingerprint, lesson.text, change=number)
        for number, one in enumerate(others)
        for lesson in one.lessons
    ]
    said = [lesson.text for proposal in proposals for lesson in proposal.evidence]
    decided = DecidedLessons(rows, Similarity([*said, *(row.text for row in rows)]))

    def matching(proposal: Proposal) -> tuple[TeamDecision, ...]:
        keys = {lesson.fingerprint for lesson in proposal.evidence if lesson.marked}
        keys.update(decided.akin(Theme(proposal.id, proposal.evidence)))
        # Lessons may be grouped differently here, so several of a member's decisions can touch one theme.
        closest: dict[str, TeamDecision] = {}
        for number, _ in Counter(row.change for row in rows if row.fingerprint in keys).most_common():
            closest.setdefault(others[number].author, others[number])
        return tuple(closest.values())

    return [one if one.action == "prune" else one._replace(team=matching(one)) for one in proposals]
