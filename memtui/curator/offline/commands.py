"""Findings about commands: those that worked, those that were refused, and each error with its fix."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from memtui.curator.focus import Focus
from memtui.curator.layout import Material
from memtui.curator.offline.files import named
from memtui.curator.offline.finding import Finding
from memtui.curator.quoting import code, printed, spoken
from memtui.trajectories.commands import checks, commits
from memtui.trajectories.model import Step
from memtui.trajectories.shell import STILL_RUNNING, Simple, simple_commands

_COMMAND_TOKENS = 60
_MOST_CALLS = 150
_LOOKING = """
awk cat cd command cut date diff du echo false fd file find grep head jq less ls lsof nl printf ps pwd rg
sed sleep sort stat tail tee test tr tree true type uniq wc which xargs [
"""
_LOOKING_PROGRAMS = frozenset(_LOOKING.split())
_ROUTINE_GIT = """
add blame branch cat-file describe diff fetch grep log ls-files ls-remote ls-tree merge-base reflog remote
rev-list rev-parse shortlog show stash status
"""
_ROUTINE_GIT_VERBS = frozenset(_ROUTINE_GIT.split())
_ASKING = frozenset(["--help", "-h", "--version", "version", "help", "doc", "env", "list", "view", "show"])
# An agent's tools for running itself say nothing about the project.
_BOOKKEEPING = (
    r"(?i)todo|plan|think|task|tool_?search|skill|stdin|wait|sleep|_agent|ask_?user|output|kill|monitor"
)
_TRIMMINGS = (
    r"^cd (?:[/~$\"']\S*|[A-Z]:\S*) *(?:&&|;) *| +2>&1(?= *(?:$|[|;&]))| *\| *(?:head|tail)(?: -n)? +-?\d+\b"
)
_PLACED = r"\S+\.\w+:\d+(?::\d+)?:? +\S"
_CAUSES = (
    r"^(?:E +)?[\w.]*(?:Error|Exception)\b:|^(?:fatal|panic|error)\b[:\[]",
    r"^(?!level=warn|warn)" + _PLACED,
    r"(?i)\berror\b(?!s)|\bcannot\b|\bcan't\b|\bunable\b|denied|not found|no such|refused|not permitted|timed out",
    r"(?i)\bfail",
)


class _Call(NamedTuple):
    number: int
    step: Step
    shown: str
    kind: str  # calls of one kind are tries at one thing: `go test`, `git push`, or a tool's name
    is_check: bool = False
    is_commit: bool = False


def findings(material: Material, focus: Focus) -> list[Finding]:
    numbered = [pair for pair in enumerate(material.steps, 1) if pair[1].action in ("run", "other")]
    calls = [call for pair in numbered[-_MOST_CALLS:] if (call := _call(*pair))]
    found = [_refusal(call, focus) for call in calls if call.step.rejected]
    calls = [
        call for call in calls if not call.step.rejected and not call.step.output.endswith(STILL_RUNNING)
    ]
    errors, fixes = _errors(material, calls, focus)
    if material.failed:
        return found + errors
    return found + errors + _worked([call for call in calls if call.number not in fixes], focus)


def _call(number: int, step: Step) -> _Call | None:
    """None for a call that only looks around, or that runs a script written on the spot."""
    if step.action == "other":
        if not step.tool or re.search(_BOOKKEEPING, step.tool):
            return None
        return _Call(number, step, f"{step.tool}({', '.join(step.text.splitlines())})", step.tool)
    doing = [simple for simple in simple_commands(step.text) if not _only_looks(simple)]
    if not doing:
        return None
    shown = re.sub(_TRIMMINGS, "", step.text.replace("\\\n", " ").strip())
    if any(map(commits, doing)):
        return _Call(number, step, "git commit" if step.error else shown, "git commit", is_commit=True)
    if "\n" in shown and ("<<" in shown or shown.count("\n") > 3):
        return None
    main = next(filter(checks, doing), doing[-1])
    verbs = [arg for arg in main.args[:2] if re.fullmatch(r"[a-z][a-z:_-]*", arg)]
    kind = " ".join([main.program, *verbs[: 2 if verbs[:1] == ["run"] else 1]])
    return _Call(number, step, shown.replace("\n", " ⏎ "), kind, is_check=checks(main))


def _only_looks(simple: Simple) -> bool:
    if simple.program == "git":
        verbs = [arg for arg in simple.args if re.fullmatch(r"[a-z][a-z-]*", arg)]
        return not verbs or verbs[0] in _ROUTINE_GIT_VERBS or any(a.startswith("--get") for a in simple.args)
    return simple.program in _LOOKING_PROGRAMS or not _ASKING.isdisjoint(simple.args[:2])


def _refusal(call: _Call, focus: Focus) -> Finding:
    text = f"The user refused {code(call.shown, _COMMAND_TOKENS)}"
    return Finding((call.number,), text, 0.25 + 0.6 * focus.relevance(call.shown), f"refused {call.kind}")


def _worked(calls: Sequence[_Call], focus: Focus) -> list[Finding]:
    """Commands that ran well and did not fail later. The fewer a run has, the more each is its method."""
    last = {call.shown: call for call in calls}
    good = [call for call in last.values() if not call.step.error]
    base = 0.5 / max(len({call.kind for call in good}), 1) ** 0.5
    found = []
    for call in good:
        relevance = focus.relevance(call.shown)
        if call.is_commit:
            if subject := _commit_subject(call.step.text):
                text = f"Committed {spoken(subject, 24)}"
                found.append(Finding((call.number,), text, 0.1 + 0.6 * focus.relevance(subject)))
            continue
        shown = code(call.shown, _COMMAND_TOKENS)
        # Of two tries at one thing the later and shorter is the likelier to be the plain, right one.
        value = base + 0.6 * relevance + call.number * 1e-5 - min(len(call.shown) / 1500, 0.2)
        if call.is_check:
            found.append(Finding((call.number,), f"Passed: {shown}", value + 0.15, f"ran {call.kind}"))
        elif not shown.endswith("…`") or call.step.action == "other":
            found.append(Finding((call.number,), f"Ran {shown}", value, f"ran {call.kind}"))
    return found


def _commit_subject(command: str) -> str:
    written = re.search(r"""<<-?\s*['"]?\w+['"]?\n(.+)|-a?m\s*(?:"(?!\$\()([^"\n]+)|'([^'\n]+))""", command)
    return next(filter(None, written.groups())) if written else ""


def _errors(material: Material, calls: Sequence[_Call], focus: Focus) -> tuple[list[Finding], set[int]]:
    """A finding for the first error of each streak, and the steps that they show as fixes."""
    found: list[Finding] = []
    fixes: set[int] = set()
    mended_at: dict[str, int] = {}
    for at, call in enumerate(calls):
        if not call.step.error or call.number < mended_at.get(call.kind, 0):
            continue
        fix = _next_success(call, calls[at + 1 :])
        if fix is None and any(later.kind == call.kind for later in calls[at + 1 :]):
            continue  # the last try tells how it ended
        cause = _cause(call.step.output, focus)
        if not cause and not material.failed:
            continue
        text = f"{code(call.shown, _COMMAND_TOKENS // 2)} failed" + (
            f" with {printed(cause, 36)}" if cause else ""
        )
        value = 0.5 * focus.relevance(cause) + 0.2 * focus.relevance(call.shown)
        if fix is None:
            value += 0.6 if material.failed else 0.1
            found.append(Finding((call.number,), f"{text}; not fixed", value, f"error {cause or call.shown}"))
        else:
            mended_at[call.kind] = fix.number
            remedy, steps, worth = _remedy(material, call, fix, calls)
            fixes.update(steps[:-1])
            found.append(Finding((call.number, *steps), f"{text}; {remedy}", value + worth, f"error {cause}"))
    return found, fixes


def _next_success(failed: _Call, later: Sequence[_Call]) -> _Call | None:
    """The same thing done well: by the same kind of call, or soon after by one with the same arguments."""
    words = set(failed.shown.split())
    good = [call for call in later if not call.step.error]
    same = [call for call in good if call.kind == failed.kind]
    similar = [
        call
        for call in good[:2]
        if call.is_check == failed.is_check and len(words & set(call.shown.split())) * 2 >= len(words)
    ]
    return next(iter(same + similar), None)


def _remedy(
    material: Material, failed: _Call, fix: _Call, calls: Sequence[_Call]
) -> tuple[str, list[int], float]:
    """What lay between the error and the success, its steps, and what knowing it is worth."""
    between = list(enumerate(material.steps[failed.number : fix.number - 1], failed.number + 1))
    edits = {
        file: number
        for number, step in between
        if step.action == "edit" and not step.error and not step.rejected
        for file in step.files
    }
    ran = [c for c in calls if failed.number < c.number < fix.number and not (c.step.error or c.is_check)]
    same = fix.shown == failed.shown or fix.is_commit
    result = "it passed" if same else f"{code(fix.shown, _COMMAND_TOKENS)} worked"
    if edits:
        files = list(edits)[-3:]
        # A slip in code that was being written seldom comes back; a fault of the set-up does.
        slip = failed.is_check and any(step.action == "edit" for step in material.steps[: failed.number])
        steps = sorted({edits[file] for file in files})
        shown = ", ".join(named(material, file) for file in files)
        return f"after editing {shown}, {result}", [*steps, fix.number], 0.12 if slip else 0.5
    if ran and not ran[-1].is_commit:
        return f"after {code(ran[-1].shown, _COMMAND_TOKENS)}, {result}", [ran[-1].number, fix.number], 0.5
    if same:
        return "it passed on a later try", [fix.number], 0.1
    return f"then {result}", [fix.number], 0.45


def _cause(output: str, focus: Focus) -> str:
    """The line of the output that says best what went wrong."""
    lines = [line.strip()[:400] for line in output.splitlines()]
    lines = [
        line for line in lines if line and not re.match(r"(?i)exit code \d+$|total output lines|\[… ", line)
    ]
    for pattern in _CAUSES:
        if telling := [line for line in lines if re.search(pattern, line)]:
            return max(telling[:20], key=focus.relevance)
    return lines[-1] if lines else ""
