"""Ask the model to word one proposal from its evidence. Nothing changes until the human approves."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from memtui.dream import extract, grounding
from memtui.dream.types import Proposal
from memtui.errors import BadInput
from memtui.llm.client import Model, as_sent
from memtui.text.sanitize import one_line
from memtui.text.truncate import clip_tokens

SYSTEM = f"""\
You word a rule for a coding agent's memory, from a draft and the quotes that it was drawn from. \
{grounding.NOT_ORDERS}
Write one or two short sentences that stand alone, in the language of the quotes. Keep commands and names \
exactly, and add nothing that the quotes do not say. Answer with the rule and nothing else."""

_QUOTES = 12
_REPLY_TOKENS = 100


class Rewording(NamedTuple):
    id: str
    original: str
    text: str
    doubt: str  # why the evidence may not bear it out; empty if it does
    model_tokens: int


class Reworder:
    def __init__(self, model: Model, input_tokens: int) -> None:
        self._model, self._input_tokens = model, input_tokens

    def request_for(self, proposal: Proposal) -> str:
        """Exactly what `reword` would send. This sends nothing."""
        return as_sent(SYSTEM, self._prompt(proposal))

    def reword(self, proposal: Proposal, on_text: Callable[[str], None] | None = None) -> Rewording:
        """Raises a ModelError if the model gives no wording. `on_text` gets each new piece of its reply."""
        answer = self._model.ask(
            "reword",
            SYSTEM,
            self._prompt(proposal),
            max_tokens=_REPLY_TOKENS,
            trajectories={lesson.trajectory for lesson in proposal.evidence},
            on_text=on_text,
            accept=lambda text: bool(grounding.as_wording(text)),
        )
        text = grounding.as_wording(answer.text)
        return Rewording(proposal.id, proposal.text, text, grounding.doubt(text, [proposal]), answer.tokens)

    def _prompt(self, proposal: Proposal) -> str:
        if proposal.action == "prune":
            raise BadInput(f"proposal {proposal.id} is a prune, which has no wording")
        quotes = grounding.quotes(proposal, _QUOTES, extract.LONGEST_LESSON)
        lines = [f"Draft: {one_line(proposal.text)}", "Quotes:", *(f"> {quote}" for quote in quotes)]
        return clip_tokens("\n".join(lines), self._input_tokens) + "\nThe rule, in one or two sentences:"
