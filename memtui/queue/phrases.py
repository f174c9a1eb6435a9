"""How the app and the command line word a proposal's score and reach."""

from __future__ import annotations

from memtui.dream.types import Proposal, ScorePart
from memtui.text.sanitize import counted

SAID_ONCE = "Said once"
_REASONS = 4


def chance(proposal: Proposal) -> str:
    """The score as a percentage, which is never certain. Empty for what no model has scored."""
    return f"{min(max(proposal.score, 0.01), 0.99):.0%}" if proposal.gates else ""


def main_reasons(proposal: Proposal) -> list[ScorePart]:
    """The parts that moved the score most, those in its favour first."""
    weightiest = sorted((part for part in proposal.parts if part.points), key=lambda part: -abs(part.points))
    return sorted(weightiest[:_REASONS], key=lambda part: -part.points)


def by_teammates(proposal: Proposal) -> list[str]:
    return [f"{one.verb} by {one.author}" + (one.reason and f": {one.reason}") for one in proposal.team]


def elsewhere(proposal: Proposal) -> str:
    count = proposal.other_projects
    return f"also came up in {counted(count, 'other project')}" if count else ""
