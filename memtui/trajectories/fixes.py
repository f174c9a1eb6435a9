"""What failed in an episode, and what fixed it.

A fix is a changed command that then worked, a command run in between that made the same one work, an edit
that the error pointed at, or leave to run outside the sandbox. Each needs a reason to believe that it was the
cause. `failures.py` reads the error and `calls.py` the command. `retries.py` compares a changed command with
the failed one, `preparations.py` weighs those run in between, and `bypasses.py` rules out what is not advice.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memtui.store.fixes import Fix as Fix
from memtui.store.fixes import How
from memtui.trajectories.bypasses import edit_is_bypass, is_bypass
from memtui.trajectories.calls import Call, blamed, calls_in, names_in
from memtui.trajectories.calls import reusable as reusable
from memtui.trajectories.commands import only_looks
from memtui.trajectories.evidence import changes_code, proofs
from memtui.trajectories.failures import error_line as error_line
from memtui.trajectories.failures import error_lines, is_in_code, is_missing, signature, subjects
from memtui.trajectories.paths import is_outside
from memtui.trajectories.preparations import could_matter, is_named, loosens, mentions, prepares
from memtui.trajectories.retries import got_further, is_correction, is_found, is_retry
from memtui.trajectories.shell import SHELL_TOOLS, STILL_RUNNING
from memtui.trajectories.types import Step

_REACH = 30  # tool calls; past it, what came between is other work
_SOON = 6  # shell commands, within which a changed one is a new try
_MOST_COMMANDS = 3
_MOST_SOURCE_LINES = 3
_COMMAND_CHARS = 400
_EDGE_CHARS = 600
# A pipe or a later command hides the exit code, so the start or the end of the output has to tell.
_HIDDEN = (
    r"(?m)^(?:fatal: |[Ee]rror(?:\[\w+\])?: |ERROR: |Traceback \("
    r"|(?:E +)?[\w.]+Error(?: \[\w+\])?: |npm (?:ERR!|error) "
    r"|[Uu]nknown (?:flag|option|command|JSON)| ?ERR_\w+ "
    r"|\S+: (?:.{0,80}(?:command not found|no matches found|[Pp]ermission denied)|(?:\d+: \S+: not found)"
    r"|(?:invalid|illegal|unrecognized|unknown) option))"
)
_SETTINGS = (
    r"(?i)(?:^|/)(?:\.[^/]+|[^/.]*file|go\.mod|requirements[^/]*|conftest\.py|[^/]*\.config\.\w+"
    r"|[^/]+\.(?:toml|ya?ml|jsonc?|ini|cfg|conf|env|properties|gradle))$"
)


class _Remedy(NamedTuple):
    how: How
    text: str
    steps: tuple[int, ...]
    file: str = ""


class _Run(NamedTuple):
    """One call of a shell step that ran."""

    number: int
    call: Call
    failed: bool = False
    error: str = ""


def failures_in(steps: Sequence[Step]) -> list[Fix]:
    """The fixes, and the errors outside the code being written that got none, whose `how` is empty.

    They come in order, and several tries that met one error count once.
    """
    episode = _Episode(steps)
    found = []
    settled: dict[str, int] = {}  # by signature, the last step that an earlier record covers
    for at, (number, step) in enumerate(episode.tools):
        failure = episode.failure(at) if has_failed(step) else None
        key = signature(failure.error) if failure else ""
        if not failure or not key or number <= settled.get(key, 0):
            continue
        remedy = episode.remedy(at, failure)
        if remedy is None and is_in_code(failure.error):
            continue
        how, text, numbers, file = remedy or _Remedy("", "", ())
        last = max(numbers, default=number)
        settled[key] = last
        found.append(
            Fix(
                step=number,
                command=failure.call.text[:_COMMAND_CHARS],
                kind=failure.call.kind,
                error=failure.error,
                signature=key,
                how=how,
                remedy=text,
                file=file,
                steps=numbers,
                time=steps[last - 1].time,
            )
        )
    return found


def has_failed(step: Step) -> bool:
    """Whether a shell command ran and failed, even if a pipe hid its exit code."""
    if not _is_shell(step):
        return False
    if step.error:
        return True
    output = step.output
    # A plain record of a command has no exit code at all.
    if not output or (step.tool and not re.search(r"[|;\n]", step.text)):
        return False
    if re.match(_HIDDEN, output):
        return True
    if re.search(_HIDDEN, f"{output[:_EDGE_CHARS]}\n{output[-_EDGE_CHARS:]}"):
        # What a file or a log says is not what happened to the command that showed it.
        return not all(only_looks(call.simple) for call in calls_in(step.text))
    return False


def _is_shell(step: Step) -> bool:
    is_shell = step.tool.lower() in SHELL_TOOLS or (not step.tool and step.action == "run")
    return step.kind == "tool" and is_shell and not step.rejected


class _Episode:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.tools = [
            (number, step)
            for number, step in enumerate(steps, 1)
            if step.kind == "tool" and not step.rejected and not step.rewound
        ]
        self._runs: dict[int, list[_Run]] = {}

    def failure(self, at: int) -> _Run | None:
        return next((run for run in self.runs(at) if run.failed), None)

    def runs(self, at: int) -> list[_Run]:
        """A step's calls, as far as the one that failed. None for a step whose end is unknown."""
        if at not in self._runs:
            number, step = self.tools[at]
            ended = bool(step.result_line or step.output) and not step.output.endswith(STILL_RUNNING)
            calls = calls_in(step.text) if _is_shell(step) and ended else []
            runs = [_Run(number, call) for call in calls]
            if calls and (has_failed(step) or not all(proof.passed for proof in proofs(step))):
                error = error_line(step.output)
                culprit = blamed(calls, error)
                runs[culprit:] = [_Run(number, calls[culprit], True, error)]
            self._runs[at] = runs
        return self._runs[at]

    def remedy(self, at: int, failure: _Run) -> _Remedy | None:
        old, error, output = failure.call, failure.error, self.tools[at][1].output
        between: list[_Run] = []
        edits: list[tuple[int, Step]] = []
        commands = 0
        for later in range(at + 1, min(at + 1 + _REACH, len(self.tools))):
            number, step = self.tools[later]
            commands += _is_shell(step) and step.action == "run"
            for run in self.runs(later):
                is_same = run.call.text == old.text
                is_again = is_same or is_retry(old, error, run.call)
                if run.failed and not self._is_past(failure, later):
                    if is_same:
                        between, edits = [], []  # What was tried so far did not help.
                elif is_again and self._left_sandbox(at, later) and not (edits or _preparations(between)):
                    return _unsandboxed(failure, run)
                elif is_same or (is_again and not run.failed and _has_cause(failure, between, edits)):
                    remedy = _prepared(failure, output, between, run, needs_naming=bool(edits))
                    remedy = remedy or _edited(failure, edits, run)
                    return remedy or _varied(failure, output, run, after_edits=bool(edits))
                elif run.failed:
                    if got_further(old, error, run.call, run.error, after_edits=bool(edits)):
                        return _changed(run, failure)
                elif (is_found(old, error, run.call) and not _preparations(between)) or (
                    commands <= _SOON and is_correction(old, error, output, run.call, after_edits=bool(edits))
                ):
                    return _changed(run, failure)
                else:
                    between.append(run)
            if changes_code(step) and not any(prepares(run.call) for run in self.runs(later)):
                edits.append((number, step))
        return None

    def _left_sandbox(self, at: int, later: int) -> bool:
        return self.tools[later][1].escalated and not self.tools[at][1].escalated

    def _is_past(self, failure: _Run, at: int) -> bool:
        """Whether a later step that failed shows another error, and no longer this one."""
        lines = error_lines(self.tools[at][1].output)
        return bool(lines) and signature(failure.error) not in map(signature, lines)


def _varied(failure: _Run, output: str, retry: _Run, *, after_edits: bool) -> _Remedy | None:
    """When nothing in between explains it, a small difference in the retry may."""
    if retry.call.text == failure.call.text:
        return None if after_edits else _moved(failure, retry)
    is_cause = is_correction(failure.call, failure.error, output, retry.call, after_edits=after_edits)
    return _changed(retry, failure) if is_cause else None


def _changed(run: _Run, failure: _Run) -> _Remedy | None:
    text = run.call.text
    if is_missing(failure.error) and text != failure.call.text and failure.call.text.endswith(f" && {text}"):
        text = _in_folder(run.call)  # It took the place of a relative `cd`.
    is_advice = not is_bypass(text) and len(text) <= _COMMAND_CHARS
    return _Remedy("changed", text, (run.number,)) if is_advice else None


def _in_folder(call: Call) -> str:
    folder = call.folder if call.folder.startswith(("~", "$")) else shlex.quote(call.folder)
    return f"cd {folder} && {call.text}" if call.folder else call.text


def _moved(failure: _Run, retry: _Run) -> _Remedy | None:
    """The same command, which found what it missed once it was given its folder."""
    if retry.call.folder in ("", failure.call.folder) or not is_missing(failure.error) or retry.failed:
        return None
    if retry.call.is_lookup:
        return None
    return _changed(retry._replace(call=retry.call._replace(text=_in_folder(retry.call))), failure)


def _unsandboxed(failure: _Run, retry: _Run) -> _Remedy | None:
    if is_in_code(failure.error) or is_bypass(retry.call.text):
        return None
    return _Remedy("unsandboxed", retry.call.text[:_COMMAND_CHARS], (retry.number,))


def _preparations(between: Sequence[_Run]) -> list[_Run]:
    return [run for run in between if prepares(run.call)]


def _has_cause(failure: _Run, between: Sequence[_Run], edits: Sequence[tuple[int, Step]]) -> bool:
    """Whether anything was done that could explain why nearly the same command now works."""
    return bool(edits or _preparations(between)) or any(
        mentions(run.call, failure.call, failure.error) for run in between
    )


def _prepared(
    failure: _Run, output: str, between: Sequence[_Run], retry: _Run, *, needs_naming: bool
) -> _Remedy | None:
    """The commands between two tries that made the difference."""
    old, error = failure.call, failure.error
    if any(loosens(run.call, error) for run in between):
        return None
    distinct = list({run.call.text: run for run in between}.values())
    ran = _preparations(distinct)
    named = [run for run in ran if is_named(run.call, old, error, output)]
    ran = [run for run in ran if run in named or could_matter(run.call, old, error)]
    ran = named if needs_naming or (named and len(ran) > 2) else ran
    acted = [run for run in distinct if not only_looks(run.call.simple)]
    if not ran and not needs_naming and len(acted) == 1 and mentions(acted[0].call, old, error):
        ran = acted
    texts = [run.call.text for run in ran]
    gained = names_in(retry.call.text) - names_in(old.text)
    if gained and not (named and retry.call.text.split()[0] == old.text.split()[0]):
        texts.append(retry.call.text)  # What it gained may be part of the fix.
    text = " && ".join(texts)
    if not ran or len(ran) > _MOST_COMMANDS or len(text) > _COMMAND_CHARS:
        return None
    return _Remedy("ran", text, tuple(sorted({*(run.number for run in ran), retry.number})))


def _edited(failure: _Run, edits: Sequence[tuple[int, Step]], retry: _Run) -> _Remedy | None:
    """An edit that supplied what the error names, when no other code was changed with it."""
    error = failure.error
    files = {file for _, step in edits for file in step.files}
    is_settings = all(re.search(_SETTINGS, file) for file in files)
    if is_in_code(error) or not (is_settings or len(edits) == 1):
        return None
    for number, step in reversed(edits):
        added = list(_added_lines(step.diff))
        if (
            len(step.files) != 1
            or is_outside(file := step.files[0])
            or edit_is_bypass(file, "\n".join(added))
        ):
            return None
        if is_settings:
            lines = [line for line in added if not subjects(error).isdisjoint(names_in(line.lower()))]
        else:
            lines = [
                line for line in added if len(added) <= _MOST_SOURCE_LINES and _sets_constant(line, error)
            ]
        if is_settings and not lines and len(files) == 1 and len(added) <= 2:
            is_slip = re.search(r"(?i)pars|syntax|unexpected", error)
            lines = added if file.rpartition("/")[2] in error and not is_slip else []
        if lines:
            return _Remedy("edited", " ".join(lines[:2])[:_COMMAND_CHARS], (number, retry.number), file)
    return None


def _sets_constant(line: str, error: str) -> bool:
    """Whether a line of source gives a value to a setting that the error names."""
    constant = re.match(r"(?:[a-z]+ )*([A-Z][A-Z\d_]{2,}) *[=:]", line)
    return constant is not None and bool(re.search(rf"\b{constant[1]}\b", error))


def _added_lines(diff: str) -> Iterator[str]:
    lines = diff.split("\n")
    removed = {line[1:].strip(" ,") for line in lines if line.startswith("-")}
    for line in lines:
        if line.startswith("+") and not line.startswith("+++") and line[1:].strip(" ,") not in {"", *removed}:
            yield line[1:].strip()
