"""`memtui queue`, `approve` and `reject`."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

import click

from memtui.cli.common import command, json_option, open_memory
from memtui.cli.output import quote, say, say_json, tell, warn
from memtui.dream.types import TARGETS, Preview, Proposal
from memtui.errors import BadInput, NotFound
from memtui.memory import Memory
from memtui.notes.plan import Change
from memtui.queue import phrases
from memtui.queue.approval import is_team, is_user_level
from memtui.queue.audience import named
from memtui.queue.checkouts import without_repeats
from memtui.text.sanitize import counted, one_line

_NEAR_MISSES = 5
_EVIDENCE_LISTED = 5

_wording_option = click.option(
    "--wording",
    type=click.IntRange(min=1),
    metavar="N",
    help="Take the Nth of the wordings that `queue ID` lists.",
)
_target_option = click.option(
    "--to", "target", metavar="TARGET", help=f"Where a promotion goes: {', '.join(TARGETS)}."
)


@command(
    "queue",
    "memtui queue",
    "memtui queue 3fa9c1",
    "memtui queue 3fa9c1 --wording 2 --to user-CLAUDE.md",
    "memtui queue --held",
    "memtui --all queue --json",
)
@click.argument("id", required=False)
@click.option("--held", is_flag=True, help="List the themes that missed a gate instead.")
@_wording_option
@_target_option
@json_option
def queue(id: str | None, held: bool, wording: int | None, target: str | None, as_json: bool) -> None:
    """List the proposals that wait, or show one with its diff."""
    memory = open_memory()
    if id is not None:
        ((owner, _),) = _owners(memory, [id])
        _show(owner.queue.preview(id, _nth_wording(owner, id, wording), target), as_json)
        return
    if wording or target:
        raise BadInput("--wording and --to go with a proposal's id")
    each = memory.each()
    found = without_repeats([one.queue for one in each], lambda one: one.held() if held else one.list())
    listed = list(zip(each, found, strict=True))
    if as_json:
        pairs = (pair for one, ones in listed for pair in zip(ones, one.queue.reach(ones), strict=True))
        say_json([_as_object(proposal) | reach._asdict() for proposal, reach in pairs])
        return
    for one, proposals in listed:
        if proposals and memory.everything:
            say(f"== {one.project.key}")
        first_once = next((proposal for proposal in proposals if proposal.said_once and not held), None)
        for proposal, reach in zip(proposals, one.queue.reach(proposals), strict=True):
            if proposal is first_once:
                say(f"-- {phrases.SAID_ONCE}: these passed no gate, and are never approved unattended\n")
            seen = f"loaded by {reach.loaded_by}{_not_by(reach.missed_by)}"
            say(f"{_described(proposal, _EVIDENCE_LISTED)}\n        {seen}\n")
    if any(proposals for _, proposals in listed):
        tell("`memtui queue ID` shows the diff. Then `memtui approve ID` or `memtui reject ID`.")
    else:
        _explain_empty(memory, held)


@command("reword", "memtui reword 3fa9c1", "memtui reword 3fa9c1 --show-request")
@click.argument("id")
@click.option("--show-request", is_flag=True, help="Print what a model would get, and send nothing.")
@json_option
def reword(id: str, show_request: bool, as_json: bool) -> None:
    """Ask the model to word a proposal from its evidence.

    It prints both wordings and changes nothing.
    """
    from memtui.cli.query import print_request

    memory = open_memory()
    ((owner, _),) = _owners(memory, [id])
    proposal = owner.queue.get(id)
    if show_request:
        print_request(owner, owner.reworder.request_for(proposal), as_json)
        return
    worded = owner.reworder.reword(proposal)
    if as_json:
        say_json(worded)
        return
    say(f"Original: {one_line(worded.original)}\nModel:    {worded.text}")
    if worded.doubt:
        warn(worded.doubt)
    every = "--all " if owner is not memory else ""
    tell(f"To take it: memtui {every}approve {worded.id} --text {shlex.quote(worded.text)}")


@command(
    "approve",
    "memtui approve 3fa9c1 80b2de",
    "memtui approve 3fa9c1 --text 'Migrate before every deploy.' --to AGENTS.md",
    "memtui approve 3fa9c1 --wording 2 --to user-CLAUDE.md",
)
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--text", help="Write this in place of the proposal's wording.")
@_wording_option
@_target_option
@json_option
def approve(
    ids: Sequence[str], text: str | None, wording: int | None, target: str | None, as_json: bool
) -> None:
    """Carry out proposals, or promote held themes early."""
    owners = _owners(open_memory(), ids)
    if wording:
        if text is not None or len(ids) > 1:
            raise BadInput("--wording goes with one proposal, and not with --text")
        text = _nth_wording(owners[0][0], ids[0], wording)
    if text is not None and len(owners) > 1:
        raise BadInput("a new text goes with one proposal")
    for owner, own in owners:
        plan = owner.queue.plan(own, text, target)
        if is_user_level(owner.scope, target):
            quote(plan.diff.rstrip("\n"))
        for warning in plan.warnings:
            warn(warning)
        if plan.overflows:
            warn("nothing is deleted for you; `memtui prune FILE` makes room")
    _report([(owner, owner.queue.approve(own, text, target)) for owner, own in owners], as_json)
    if is_team(target) and not as_json:
        tell("It goes to the team at the next sync. `memtui team notes` lists it.")


@command("reject", "memtui reject 3fa9c1", "memtui reject 3fa9c1 80b2de --reason 'only true on the old CI'")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--reason", default="", help="Why, for the history and for your team.")
@json_option
def reject(ids: Sequence[str], reason: str, as_json: bool) -> None:
    """Turn proposals down. They stay down when reworded."""
    _report([(owner, owner.queue.reject(own, reason)) for owner, own in _owners(open_memory(), ids)], as_json)


def _nth_wording(memory: Memory, id: str, number: int | None) -> str | None:
    if number is None:
        return None
    choices = memory.queue.get(id).choices
    if number > len(choices):
        raise BadInput(
            f"proposal {id} has {counted(len(choices), 'wording')}; `memtui queue {id}` lists them"
        )
    return choices[number - 1] if number > 1 else None


def _owners(memory: Memory, ids: Sequence[str]) -> list[tuple[Memory, list[str]]]:
    """Group proposal ids by the project that has them."""
    if not memory.everything:
        return [(memory, list(ids))]
    owners: list[tuple[Memory, list[str]]] = [(one, []) for one in memory.each()]
    for id in ids:
        found = [(one, own) for one, own in owners if one.queue.matching(id)]
        if not found:
            raise NotFound(f"no project has a proposal {one_line(id, 80)!r}; `memtui --all queue` lists them")
        if len(found) > 1:
            raise BadInput(f"{id!r} fits proposals in {counted(len(found), 'project')}; give more of it")
        found[0][1].append(id)
    return [(one, own) for one, own in owners if own]


def _report(changes: list[tuple[Memory, Change]], as_json: bool) -> None:
    if as_json:
        say_json(
            [
                {"project": one.project.key, "summary": made.summary, "files": made.files}
                for one, made in changes
            ]
        )
        return
    for one, change in changes:
        say(change.summary)
        tell(f"`memtui undo` in {one.project.name} takes it back.")


def _explain_empty(memory: Memory, held: bool) -> None:
    dreamt = any(one.diary.entries(1) for one in memory.each())
    tell(
        ("No theme is held." if held else "The queue is empty.") + ("" if dreamt else " Try `memtui dream`.")
    )
    misses = [] if held else [miss for one in memory.each() for miss in one.queue.held(_NEAR_MISSES)]
    if misses:
        tell("Near misses, which `memtui approve ID` promotes early:")
    for miss in misses:
        tell(f"  {miss.id}  {one_line(miss.text, 120)} ({miss.reason})")


def _as_object(proposal: Proposal) -> dict[str, object]:
    shown = ("source", "line", "day", "text", "mark", "kind", "step", "author")
    return {
        **proposal._asdict(),
        "group": "said once" if proposal.said_once else "main",
        "evidence": [{name: getattr(lesson, name) for name in shown} for lesson in proposal.evidence],
        "team": [
            {name: getattr(one, name) for name in ("author", "kind", "time", "reason")}
            for one in proposal.team
        ],
        "gates": [{**gate._asdict(), "passed": gate.passed} for gate in proposal.gates],
    }


def _described(proposal: Proposal, most: int | None = None) -> str:
    evidence = proposal.evidence[-most:] if most else proposal.evidence
    head = filter(None, (proposal.id, proposal.action, phrases.chance(proposal), proposal.text))
    lines = ["  ".join(head), "; ".join(filter(None, (proposal.reason, phrases.elsewhere(proposal))))]
    if most and len(proposal.choices) > 1:
        lines[-1] += f"; {counted(len(proposal.choices) - 1, 'other wording')}"
    lines += phrases.by_teammates(proposal)
    if earlier := len(proposal.evidence) - len(evidence):
        lines.append(f"({earlier} earlier)")
    for lesson in evidence:
        place = (
            f"{lesson.source}:{lesson.line}"
            if lesson.kind in ("log", "note")
            else lesson.step or lesson.source
        )
        whose = lesson.author and f"{lesson.author}: "
        lines.append(f"{lesson.day}  {place}  {whose}{one_line(lesson.text, 100 if most else None)}")
    return "\n        ".join(lines)


def _not_by(missed: Sequence[str]) -> str:
    return f"; not by {named(missed)}" if missed else ""


def _show(preview: Preview, as_json: bool) -> None:
    proposal = preview.proposal
    if as_json:
        details = {k: v for k, v in preview._asdict().items() if k not in ("proposal", "evidence")}
        say_json({**_as_object(proposal), **details})
        return
    lines = [_described(proposal), ""]
    if proposal.gates:
        lines.append("Gates: " + ", ".join(f"{g}{'' if g.passed else ' (missed)'}" for g in proposal.gates))
    if chance := phrases.chance(proposal):
        lines.append(f"Chance: {chance} that you approve it")
        lines += [
            f"  {'+' if part.points > 0 else '-'} {part.why}" for part in phrases.main_reasons(proposal)
        ]
    if len(proposal.choices) > 1:
        lines.append("Wordings, for --wording N:")
        for number, choice in enumerate(proposal.choices, 1):
            lines.append(f"{'*' if choice == preview.text else ' '} {number} {one_line(choice)}")
    if proposal.note and proposal.action == "promote":
        lines.append(f"Closest: {proposal.note.file}:{proposal.note.line}  {proposal.note.text}")
    lines.append(f"Target: {preview.file}, loaded by {preview.loaded_by}{_not_by(preview.missed_by)}")
    if proposal.other_projects and not preview.target.startswith("user-"):
        lines.append("For every project: --to user-CLAUDE.md, or --to user-AGENTS.md")
    lines += [f"Index: {preview.budget}"] if preview.budget else []
    say(
        "\n".join(
            [*lines, *(f"Warning: {warning}" for warning in preview.warnings), "", preview.diff.rstrip()]
        )
    )
