"""Score a queue against an answer key, for the invented set and the planted one."""

from typing import NamedTuple


class Marks(NamedTuple):
    found: list[str]
    missed: list[str]
    wrong: list[str]


def mark_queue(proposals, wanted: dict[str, set[str]], unwanted: dict[str, set[str]]) -> Marks:
    """Themes are sets of `file:line`. A proposal is right when most of its evidence is one wanted theme's.

    A second proposal for a theme counts as wrong, and so does one that cites a theme never to propose.
    """
    found, wrong = [], []
    banned = set().union(*unwanted.values()) - set().union(*wanted.values())
    for proposal in proposals:
        cited = {f"{lesson.source}:{lesson.line}" for lesson in proposal.evidence}
        name = max(wanted, key=lambda name: len(wanted[name] & cited))
        if len(wanted[name] & cited) * 2 > len(cited) and name not in found and not cited & banned:
            found.append(name)
        else:
            wrong.append(proposal.text)
    return Marks(found, [name for name in wanted if name not in found], wrong)
