"""The offline judge: give an episode its outcome from the latest evidence in its steps.

An agent's own claim of success is not evidence.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import takewhile
from math import inf

from memtui.language import reactions
from memtui.trajectories.evidence import Proof, changes_anything, changes_code, proofs, unanswered_check
from memtui.trajectories.types import ANSWER, Outcome, Step

# Gives the steps of the subagent with this trajectory id.
Delegated = Callable[[str], list[Step]]

_APPROVED = Outcome("success", "the user approved the result")


def judge(steps: list[Step], following: Step | None = None, delegated: Delegated | None = None) -> Outcome:
    """`following` is the prompt that opens the next episode, which may start by praising this one."""
    if any(step.rewound for step in steps):
        steps = [step for step in steps if not step.rewound]
        if not any(step.kind in ("tool", "reply") for step in steps):
            return Outcome("unknown", "the user rewound it")
    # An answer to a question is a choice, and no verdict on the work.
    steps = [step for step in steps if (step.kind, step.tool) != ("prompt", ANSWER)]
    worked = [at for at, step in enumerate(steps) if step.kind in ("tool", "reply")]
    if not worked:
        return Outcome("unknown", "the agent did not answer")
    if following and following.kind == "prompt" and _approves(following.text, steps):
        return _APPROVED
    steps = steps[worked[0] :]
    everyones = with_delegated(steps, delegated) if delegated else steps
    return _cut_short(steps) or _from_evidence(everyones) or _from_ending(steps, everyones)


def with_delegated(steps: list[Step], delegated: Delegated) -> list[Step]:
    """The steps, with the calls of the subagents that they started, each where it happened."""
    merged: list[Step] = []
    due: list[Step] = []  # latest first
    seen = {""}
    for step in steps:
        while due and (due[-1].time or 0) <= (step.time or inf):
            merged.append(due.pop())
        merged.append(step)
        if step.subagent not in seen:
            seen.add(step.subagent)
            calls = [call for call in delegated(step.subagent) if call.kind == "tool" and not call.rewound]
            due = sorted([*reversed(due), *calls], key=lambda call: call.time or 0)[::-1]
    return merged + due[::-1]


def _cut_short(steps: list[Step]) -> Outcome | None:
    """The outcome if the user refused or interrupted the agent's last action, and it did not continue."""
    last = max(at for at, step in enumerate(steps) if step.kind in ("tool", "reply"))
    after = [step for step in steps[last + 1 :] if step.kind != "thinking"]
    if any(step.kind == "prompt" and reactions.is_praise(step.text) for step in after):
        return None
    if steps[last].rejected and steps[last].action == "other":
        # Turning down a plan or a question is also how a client moves on to carrying the plan out.
        return Outcome("unknown", "it stopped at a plan, a question or a call that the user declined")
    if steps[last].rejected:
        return Outcome("failure", "the user refused the last action")
    if after and after[0].kind == "interruption":
        # People also interrupt to add something, or because they have what they need.
        if any(step.kind == "prompt" and reactions.is_complaint(step.text) for step in after):
            return Outcome("failure", "the user interrupted it, and said that it was wrong")
        return Outcome("unknown", "the user interrupted it")
    return None


def _from_evidence(steps: list[Step]) -> Outcome | None:
    """Go back from the end, as far as the last change or the human's last verdict."""
    last_words = next((step.text for step in reversed(steps) if step.kind == "prompt"), "")
    if reactions.asks_to_undo(last_words):
        # Checks that pass afterwards show only that the work is gone.
        return Outcome("failure", "the user had the work undone")
    latest: dict[str, Proof] = {}
    changed_since = False
    for at in range(len(steps) - 1, -1, -1):
        step = steps[at]
        if step.kind == "prompt" and (verdict := _from_words(steps, at)):
            return _from_proofs(list(latest.values()), steps, at) or (None if changed_since else verdict)
        if step.kind == "tool":
            for proof in proofs(step):
                latest.setdefault(proof.name, proof)
            if changes_code(step):
                break
            changed_since = changed_since or changes_anything(step)
    return _from_proofs(list(latest.values()), steps, 0)


def _from_words(steps: list[Step], at: int) -> Outcome | None:
    text = steps[at].text
    if _approves(text, steps):
        return _APPROVED
    if reactions.is_complaint(text):
        return Outcome("failure", "the user said that it was wrong, and no fix followed")
    if reactions.is_pasted_output(text) and reactions.shows_failure(text):
        # The error may have another cause, which the agent then explains.
        answered = any(step.kind == "reply" for step in steps[at:])
        return Outcome("unknown" if answered else "failure", "the user pasted an error, and no fix followed")
    return None


def _approves(text: str, steps: list[Step]) -> bool:
    """People thank an agent that could not help, too. Thanks alone count only where work was done."""
    if not reactions.is_praise(text):
        return False
    return not reactions.is_only_courtesy(text) or any(step.action in ("run", "edit") for step in steps)


def _from_proofs(latest: list[Proof], steps: list[Step], since: int) -> Outcome | None:
    """`latest` holds the last result of each check and commit, newest first."""
    failed = next((proof for proof in latest if proof.is_check and not proof.passed), None)
    passed = next((proof for proof in latest if proof.is_check and proof.passed), None)
    saved = [proof for proof in latest if not proof.is_check]
    if saved and saved[0].passed:
        if failed:
            return Outcome("unknown", f"`{saved[0].name}` went through, but `{failed.name}` had failed")
        checked = f"`{passed.name}` passed and " if passed else ""
        return Outcome("success", f"{checked}`{saved[0].name}` went through")
    if saved and not any(proof.passed for proof in saved):
        return Outcome("failure", f"`{saved[0].name}` failed")
    # Checks that follow no change describe the code, as in a review, and not the agent's work.
    if not any(map(changes_anything, steps[since:])):
        return None
    if failed:
        return Outcome("failure", f"`{failed.name}` failed after the last edit")
    return Outcome("success", f"`{passed.name}` passed after the last edit") if passed else None


def _from_ending(steps: list[Step], everyones: list[Step]) -> Outcome:
    last = next(step for step in reversed(steps) if step.kind in ("tool", "reply") or step.error)
    if last.error and last.action not in ("read", "search"):
        return Outcome("failure", "it ended on an error")
    if last.kind == "reply" and reactions.gives_up(last.text):
        return Outcome("failure", "the agent said that it could not do it")
    if any(map(changes_anything, everyones)):
        if check := unanswered_check(takewhile(lambda step: not changes_code(step), reversed(everyones))):
            return Outcome("unknown", f"`{check}` ran, and the log does not say how it ended")
        return Outcome("unknown", "nothing checked the last edit")
    return Outcome("unknown", "nothing shows whether it helped")
