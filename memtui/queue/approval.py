"""What approving a proposal writes, where, and which agent then loads it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from memtui.dream.compare import restated
from memtui.dream.prunes import plan_prune
from memtui.dream.types import TARGETS, NotePassage, Proposal, Target
from memtui.errors import BadInput, NotFound
from memtui.notes import files
from memtui.notes.notebook import Notebook
from memtui.notes.plan import Plan
from memtui.queue.audience import Audience, is_rules, named
from memtui.store.scope import Scope
from memtui.text.sanitize import one_line
from memtui.trajectories.agents import title_of
from memtui.trajectories.library import Library

_NAME_WORDS = 6
_NAME_LENGTH = 60
_DESCRIPTION_LENGTH = 150
_SOURCES_NAMED = 6
TEAM_NOTE = "a team note"


class Reach(NamedTuple):
    """Who sees a file. The fields are those of `Preview`."""

    loaded_by: str
    seen_by: tuple[str, ...]
    missed_by: tuple[str, ...]


def target_named(name: str) -> Target:
    for target in TARGETS:
        if name.strip().lower() in (target.lower(), target.lower().removesuffix(".md")):
            return target
    raise BadInput(f"a target is {', '.join(TARGETS[:-1])} or {TARGETS[-1]}, not {name!r}")


def target_of(scope: Scope, file: str) -> Target:
    """The target that stands for a file which an approval writes."""
    if file == TEAM_NOTE:
        return "team"
    known = {str(path): name for name, path in files.user_rules(scope.locations).items()}.get(file, file)
    return next((target for target in TARGETS if target == known), "note")


def is_team(target: str | None) -> bool:
    return bool(target) and target_named(target or "") == "team"


def is_user_level(scope: Scope, target: str | None) -> bool:
    return bool(target) and target_named(target or "") in files.user_rules(scope.locations)


def reach(scope: Scope, audience: Audience, file: str) -> Reach:
    if file == TEAM_NOTE:
        return Reach("every member's agents, in payloads and briefs", tuple(sorted(audience.sessions)), ())
    seen, missed = audience.seen_by(file), audience.missed_by(file)
    return Reach(_loaded_by(scope, audience, file), tuple(seen), tuple(missed))


def _loaded_by(scope: Scope, audience: Audience, file: str) -> str:
    """It names the project's own agents, or where none of them loads the file, those that would."""
    kind, seen = scope.project.kind, audience.seen_by(file)
    if is_rules(file):
        if not seen:
            return "no agent, as the other rules files stand"
        when = "in every project" if os.path.isabs(file) else "in every session"
        return f"{named(audience.sessions.keys() & seen or seen)}, {when}"
    if kind == "openclaw":
        return "OpenClaw, " + ("when it searches its memory" if "/" in file else "in every main session")
    if kind == "claude":
        return "Claude Code: its index line in every session, the note when needed"
    return "no agent by itself; memtui's payloads can quote it"


def _audience_warnings(audience: Audience, file: str, said: tuple[str, ...]) -> Iterator[str]:
    for agent, hidden in audience.hidden_by(file).items():
        yield f"{title_of(agent)} may stop loading {', '.join(hidden)} once {file} exists"
    for agent in audience.missed_by(file):
        deaf = f"{title_of(agent)} will not load this rule"
        if agent in audience.seen_by(file, formerly=True):
            yield f"{title_of(agent)} loads {file} only in its older versions"
        elif not any(warning.startswith(deaf) for warning in said):
            own = audience.importer(agent)
            yield f"{deaf}: it would with the line @{file} in {own}" if own else deaf


def plan_approval(
    scope: Scope,
    notebook: Notebook,
    library: Library,
    audience: Audience,
    proposal: Proposal,
    text: str,
    target: Target | None,
    on: Plan | None,
) -> tuple[Plan, str]:
    """Add this approval to the plan `on`, and name the file changed. With a target, an update only adds."""
    note = proposal.note
    if target == "team":
        if proposal.action == "prune":
            raise BadInput(
                f"proposal {proposal.id} prunes one of your own notes, so it cannot go to the team"
            )
        return on or Plan(""), TEAM_NOTE  # it is no file, and the queue adds it with the decision
    if note and proposal.action == "prune":
        return plan_prune(notebook, proposal, note.id, on), note.file
    if note and proposal.action == "update" and target is None:
        return _plan_update(notebook, note, text, on), note.file
    target = target or audience.best_target()
    if target == "note":
        plan = notebook.plan_create(
            _name(text),
            text,
            description=one_line(text, _DESCRIPTION_LENGTH),
            origin_session=_session(library, proposal),
            provenance=provenance(proposal),
            on=on,
        )
    elif is_user_level(scope, target):
        # Every project's agent reads this file, so it names none of this project's logs.
        plan = notebook.plan_append_rule(text, target, provenance=f"proposal {proposal.id}", on=on)
    else:
        plan = notebook.plan_append_rule(text, target, provenance=provenance(proposal), on=on)
        warnings = (*plan.warnings, *_audience_warnings(audience, target, plan.warnings))
        plan = plan._replace(warnings=tuple(dict.fromkeys(warnings)))
    if note and proposal.overrules:
        stays = f"{note.file}:{note.line} says otherwise, and stays until you edit it: {note.text}"
        plan = plan._replace(warnings=(*plan.warnings, stays))
    return plan, re.sub(r"#[0-9a-f-]+$", "", plan.written[-1])


def _plan_update(notebook: Notebook, changed: NotePassage, text: str, on: Plan | None) -> Plan:
    plan = notebook.plan_replace(changed.id, changed.text, text, on=on)
    note = next((note for note in notebook.list() if note.id == changed.id and not note.is_entry), None)
    again = restated(note, changed, text) if note else None
    if again and again.text not in changed.text:
        plan = notebook.plan_replace(changed.id, again.text, text, on=plan)
    return plan


def budget_effect(plan: Plan) -> str:
    """`14 → 15 of 200 lines, 831 → 949 of 25,000 characters`."""
    before, after = plan.budget_before, plan.budget_after
    if not before or not after:
        return ""
    sizes = (
        (before.lines, after.lines, after.max_lines, "lines"),
        (before.size, after.size, after.max_size, "characters"),
    )
    return ", ".join(
        f"{f'{old:,} → ' * (old != new)}{new:,} of {most:,} {unit}" for old, new, most, unit in sizes if most
    )


def provenance(proposal: Proposal) -> str:
    places = dict.fromkeys(
        f"episode {lesson.source} ({lesson.day})"
        if lesson.kind == "episode"
        else f"{lesson.source}:{lesson.line}"
        for lesson in proposal.evidence
        if lesson.kind != "remark"
    )
    first, more = list(places)[:_SOURCES_NAMED], len(places) - _SOURCES_NAMED
    origin = f"proposal {proposal.id}" + ("" if proposal.by == "dream" else f" by {proposal.by}")
    return (
        origin + (f", from {', '.join(first)}" if first else "") + (f" and {more} more" if more > 0 else "")
    )


def _name(text: str) -> str:
    words = " ".join(re.split(r"[;:—。，；]|[.,] ", text, maxsplit=1)[0].split()[:_NAME_WORDS])
    return words.replace("`", "")[:_NAME_LENGTH].strip(" .,") or "Lesson"


def _session(library: Library, proposal: Proposal) -> str:
    own = (lesson for lesson in reversed(proposal.evidence) if not lesson.author)
    latest = next((lesson.source for lesson in own if lesson.kind == "episode"), None)
    try:
        return library.episode(latest).session if latest else ""
    except NotFound:
        return ""
