"""What approving a proposal writes, where, and which agent then loads it."""

from __future__ import annotations

import os
import re
from pathlib import Path

from memtui.dream.compare import restated
from memtui.dream.prunes import plan_prune
from memtui.dream.types import TARGETS, NotePassage, Proposal, Target
from memtui.errors import BadInput, NotFound
from memtui.notes import files, rule_files
from memtui.notes.notebook import Notebook
from memtui.notes.plan import Plan
from memtui.store.scope import Scope
from memtui.text.sanitize import one_line
from memtui.trajectories.library import Library

_NAME_WORDS = 6
_NAME_LENGTH = 60
_DESCRIPTION_LENGTH = 150
_SOURCES_NAMED = 6


def target_named(name: str) -> Target:
    for target in TARGETS:
        if name.strip().lower() in (target.lower(), target.lower().removesuffix(".md")):
            return target
    raise BadInput(f"a target is {', '.join(TARGETS[:-1])} or {TARGETS[-1]}, not {name!r}")


def target_of(scope: Scope, file: str) -> Target:
    """The target that stands for a file which an approval writes."""
    named = {str(path): name for name, path in files.user_rules(scope.locations).items()}.get(file, file)
    return next((target for target in TARGETS if target == named), "note")


def is_user_level(scope: Scope, target: str | None) -> bool:
    return bool(target) and target_named(target or "") in files.user_rules(scope.locations)


def default_target(scope: Scope, library: Library) -> Target:
    """Codex reads no notes, so where it is used, AGENTS.md is chosen if every agent in use loads that."""
    if scope.project.kind != "claude" or not os.path.isdir(scope.project.key):
        return "note"
    agents = {trajectory.agent for trajectory in library.list() if not trajectory.author} - {"generic"}
    root = scope.project.root
    both_load = rule_files.claude_loads_agents_md(root) and rule_files.codex_loads_agents_md(root)
    shared = agents == {"codex", "claude-code"} and both_load and os.path.isfile(root / "AGENTS.md")
    return "AGENTS.md" if shared or agents == {"codex"} else "note"


def loaded_by(scope: Scope, file: str) -> str:
    kind, target = scope.project.kind, target_of(scope, file)
    if target == "user-CLAUDE.md":
        return "Claude Code, in every project"
    if target == "user-AGENTS.md":
        loads = rule_files.codex_loads_agents_md(scope.locations.codex)
        return "Codex, in every project" if loads else f"no agent: Codex reads {rule_files.OVERRIDE}"
    if file.endswith("CLAUDE.md"):
        return "Claude Code, in every session"
    if file.endswith("AGENTS.md"):
        return "OpenClaw, in every session" if kind == "openclaw" else _agents_md_readers(scope.project.root)
    if kind == "openclaw":
        return "OpenClaw, " + ("when it searches its memory" if "/" in file else "in every main session")
    if kind == "claude":
        return "Claude Code: its index line in every session, the note when needed"
    return "no agent by itself; memtui's payloads can quote it"


def _agents_md_readers(root: Path) -> str:
    names = ["Codex"] * rule_files.codex_loads_agents_md(root)
    names += ["Claude Code"] * rule_files.claude_loads_agents_md(root)
    if not names:
        return f"no agent: Codex reads {rule_files.OVERRIDE}, and Claude Code reads CLAUDE.md"
    return " and ".join(names) + ", in every session"


def plan_approval(
    scope: Scope,
    notebook: Notebook,
    library: Library,
    proposal: Proposal,
    text: str,
    target: Target | None,
    on: Plan | None,
) -> tuple[Plan, str]:
    """Add this approval to the plan `on`, and name the file changed. With a target, an update only adds."""
    note = proposal.note
    if note and proposal.action == "prune":
        return plan_prune(notebook, proposal, note.id, on), note.file
    if note and proposal.action == "update" and target is None:
        return _plan_update(notebook, note, text, on), note.file
    target = target or default_target(scope, library)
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
    named, more = list(places)[:_SOURCES_NAMED], len(places) - _SOURCES_NAMED
    origin = f"proposal {proposal.id}" + ("" if proposal.by == "dream" else f" by {proposal.by}")
    return (
        origin + (f", from {', '.join(named)}" if named else "") + (f" and {more} more" if more > 0 else "")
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
