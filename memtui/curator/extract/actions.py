"""Candidate lines in a run's tool calls: errors with their fixes, commands that work, and small changes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from memtui.curator.fixes import describe
from memtui.curator.inputs import GONE, Focus, Material
from memtui.curator.layout import code, printed
from memtui.curator.types import Extract
from memtui.text.terms import terms
from memtui.trajectories.bypasses import is_bypass
from memtui.trajectories.calls import calls_in, reusable
from memtui.trajectories.commands import checks, commits, only_looks, publishes
from memtui.trajectories.evidence import proofs
from memtui.trajectories.failures import error_line, signature
from memtui.trajectories.fixes import has_failed
from memtui.trajectories.paths import is_outside
from memtui.trajectories.shell import simple_commands
from memtui.trajectories.types import Step

# Parsing a command is slow, so only this many are read: those with most of the task's words.
_COMMANDS_READ = 4
_ERRORS_READ = 12
_REACH = 25  # calls; past it, what came between is other work
_BEARS_ON_IT = 0.25  # the share of the task's weight that an error's line must hold
_HOUSEKEEPING = ("git ", "gh ", "mkdir ", "rm ")
_BOOKKEEPING = r"(?i)(?:todo\w*|update_plan|think|wait|sleep|tool_?search)$"
_LONGEST_COMMAND = 200
_SMALL_CHANGE = 90
_FEW_FILES = 3
_REMEMBERED = 1_024  # steps, which a replay meets again and again

_Numbered = list[tuple[int, Step]]
_error_line = lru_cache(maxsize=_REMEMBERED)(error_line)


def extracts(material: Material, focus: Focus) -> list[Extract]:
    calls = [(n, step) for n, step in enumerate(material.steps, 1) if step.kind == "tool"]
    found = _errors(material, calls, focus)
    if material.failed:
        return found + _last_error(calls)
    told = {step for extract in found for step in extract.steps}
    done = [(n, step) for n, step in calls if not step.error and not step.rejected and n not in told]
    return [*found, *_commands(material, done, focus), *_small_changes(material, done)]


def _errors(material: Material, calls: _Numbered, focus: Focus) -> list[Extract]:
    """The known fixes, and other errors that bear on the task. If some do, the rest are left out."""
    found = [
        (
            fix.error,
            Extract((fix.step, *fix.steps), describe(fix), points=(fix.signature,), features={"fix": 1.0}),
        )
        for fix in material.fixes
    ]
    known = {error for error, _ in found}
    failed = [at for at, (_, step) in enumerate(calls) if step.error and _is_call(material, step)]
    for at in failed[-_ERRORS_READ:]:
        error = _error_line(calls[at][1].output)
        if error and error not in known and (material.recorded or focus.relevance(error) >= _BEARS_ON_IT):
            known.add(error)
            if extract := _got_past(material, calls[at : at + _REACH], error):
                found.append((error, extract))
    fitting = [extract for error, extract in found if focus.relevance(error) >= _BEARS_ON_IT]
    return fitting or [extract for _, extract in found]


def _got_past(material: Material, calls: _Numbered, error: str) -> Extract | None:
    """What was done between a failed call and the try that got past its error. It need not be the cause."""
    (first, failed), *later = calls
    called, between = _as_called(failed), dict[str, int]()
    restored = _restored([step for _, step in later])
    for number, step in later:
        if _is_call(material, step) and _as_called(step) == called:
            if (step.error or has_failed(step)) and signature(_error_line(step.output)) == signature(error):
                between.clear()
                continue
            done = " and ".join(list(between)[-_FEW_FILES:])
            ending = "that error was gone" if step.error else "it passed"
            text = f"{code(called, 36)} failed with {printed(error, 40)}; after {done}, {ending}"
            steps = (first, *sorted({*list(between.values())[-_FEW_FILES:], number}))
            return Extract(steps, text, points=(signature(error),), features={"fix": 1.0}) if done else None
        if step.error or step.rejected or is_bypass(step.text) or _restored([step]):
            continue
        if step.action == "edit":
            between |= {f"editing {code(file, 40)}": number for file in step.files if file not in restored}
        elif _is_call(material, step) and _is_worth_running(material, number, step):
            between[code(_as_called(step), 50)] = number
    return None


def _is_call(material: Material, step: Step) -> bool:
    """A coding agent's other tools are its plumbing. In a recorded run they are the work itself."""
    if step.action == "other":
        return material.recorded and not step.rejected and not re.match(_BOOKKEEPING, step.tool)
    return step.action == "run" and not step.rejected


def _last_error(calls: _Numbered) -> list[Extract]:
    """What a failed run ended on."""
    for number, step in reversed(calls):
        if (
            step.error
            and not step.rejected
            and step.action in ("run", "other")
            and (error := _error_line(step.output))
        ):
            text = f"{code(_as_called(step), 36)} failed with {printed(error, 40)}; no fix is shown"
            return [Extract((number,), text, features={"command": 1.0})]
    return []


def _commands(material: Material, done: _Numbered, focus: Focus) -> Iterator[Extract]:
    last_tries = {step.text: (number, step) for number, step in done if _is_call(material, step)}.values()
    relevance = {
        number: focus.relevance(f"{step.tool * material.recorded} {step.text[:300]}")
        for number, step in last_tries
    }
    ranked = sorted(last_tries, key=lambda call: (relevance[call[0]], call[0]), reverse=True)
    # In a recorded run, every command is part of the method, unless the task asks for only some of them.
    asked_besides = focus.terms.difference(terms(material.source.title))
    is_same_job = material.recorded and not any(
        focus.hits(step.text[:300]) & asked_besides for _, step in ranked
    )
    for number, step in ranked[:_COMMANDS_READ]:
        is_method = is_same_job and not step.text.startswith(_HOUSEKEEPING)
        if (relevance[number] or is_method) and _is_worth_running(material, number, step):
            text = _as_called(step)
            yield Extract((number,), f"Worked: {code(text, 70)}", points=(text,), features={"command": 1.0})


def _is_worth_running(material: Material, number: int, step: Step) -> bool:
    """Whether it did some work that passed, can be run as it stands, and was not objected to by name."""
    if step.action == "other":
        return True
    if (name := _reusable_work(step)) is None:
        return False
    objection = next((later.text for later in material.steps[number:] if later.correction), "")
    return name not in re.findall(r"[\w./-]*\w", objection[:400].lower())


@lru_cache(maxsize=_REMEMBERED)
def _reusable_work(step: Step) -> str | None:
    """The name that a person would call the command by, if it passed and can be run as it stands."""
    doing = [call for call in calls_in(step.text) if not only_looks(call.simple)]
    text = reusable(step.text)
    if not doing or len(text) > _LONGEST_COMMAND or "\n" in text or "…" in text:
        return None
    if any(commits(call.simple) or publishes(call.simple) for call in doing):
        return None
    # A pipe hides the exit code, and a filter may hide the result too.
    is_filtered = checks(doing[0].simple) and doing[0].simple.then == "|" and "|" in text
    if is_filtered or "command not found" in step.output[:200] or not all(p.passed for p in proofs(step)):
        return None
    words = doing[0].kind.split()
    return words[-1 if words[0] == "git" else 0]


def _as_called(step: Step) -> str:
    if step.action == "other":
        return f"{step.tool}({', '.join(step.text.splitlines())})"
    return reusable(step.text)


def _small_changes(material: Material, done: _Numbered) -> Iterator[Extract]:
    """In an episode that changed a few files, those whose only change was one short line."""
    edits: dict[str, _Numbered] = {}
    for number, step in done:
        for file in step.files if step.action == "edit" else ():
            edits.setdefault(file, []).append((number, step))
    if not 0 < len(edits) <= _FEW_FILES:
        return
    times = Counter(
        file for step in material.steps if step.action == "edit" and not step.error for file in step.files
    )
    once = {file for file in edits if times[file] == 1}
    for file in sorted(once and once - _restored(material.steps)):
        number, step = edits[file][0]
        old, new = _changed_lines(_part_for(file, step.diff))
        if not is_outside(file) and len(new) == 1 >= len(old) and max(map(len, old + new)) <= _SMALL_CHANGE:
            change = f"{code(old[0], 40)} → {code(new[0], 40)}" if old else f"added {code(new[0], 40)}"
            text = f"Changed {code(file, 50)}{GONE * material.is_gone(file)}: {change}"
            yield Extract((number,), text, points=(text,), features={"change": 1.0})


def _restored(steps: Sequence[Step]) -> set[str]:
    """The files that git was asked to put back."""
    restoring = (
        step.text
        for step in steps
        if step.action == "run" and ("checkout" in step.text or "restore" in step.text)
    )
    return {
        arg
        for text in restoring
        for program, args, *_ in simple_commands(text)
        if program == "git" and args[:1] in (("checkout",), ("restore",)) and "--staged" not in args
        for arg in args
    }


def _changed_lines(diff: str) -> tuple[list[str], list[str]]:
    lines = [line for line in diff.split("\n") if line[1:].strip() and not line.startswith(("--- ", "+++ "))]
    removed = [line[1:].strip() for line in lines if line[0] == "-"]
    return removed, [line[1:].strip() for line in lines if line[0] == "+"]


def _part_for(file: str, diff: str) -> str:
    """One patch may change several files."""
    first, *others = diff.split("\n--- ")
    parts = [first, *(f"--- {part}" for part in others)]
    return "\n".join(part for part in parts if not others or file in part[: 2 * len(file) + 40])
