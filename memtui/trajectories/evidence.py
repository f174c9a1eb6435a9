"""What one shell step proves: that a check passed or failed, or that the work was committed or published."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from memtui.text.sanitize import plain
from memtui.text.truncate import head_and_tail
from memtui.trajectories.commands import changes_files, checks, commits, kind_of, publishes
from memtui.trajectories.paths import is_outside, is_scratch
from memtui.trajectories.shell import SHELL_TOOLS, STILL_RUNNING, SimpleCommand, simple_commands
from memtui.trajectories.types import Step

_OUTPUT_CHARS = 4000
_PROSE = (".md", ".mdx", ".txt", ".rst", ".adoc")
# A pipe or a later command hides the exit code, so the output has to tell.
_CHECK_FAILED = re.compile(
    r"""\n(?:[ \t]{0,8}+(?:---[ ])?FAIL(?:ED|URES?)?\b | (?:error|ERROR|panic)(?:\[\w+\])?: | Traceback[ ]\(
        | make(?:\[\d+\])?:[ ]\*{3} | npm[ ](?:ERR!|error) | BUILD[ ]FAIL | Found[ ][1-9]\d*[ ]error
        | [1-9]\d*[ ]issues?: | [\w./-]{1,200}+(?<=\.go):\d+:\d+:[ ])
    | [ \n][1-9]\d{0,6}+[ ](?:fail(?:ed|ing|ures?)\b | errors?(?=[,)]|[ ]in[ ]))
    | [ ]error[ ]TS\d | [ ]ELIFECYCLE | :[ ]error:[ ] | [ ]task[ ]failed""",
    re.VERBOSE,
)
_GIT_FAILED = ("fatal: ", "error: failed", "[rejected]", "husky - ", "did not match any")
_NOTHING_TO_SAVE = ("nothing to commit", "no changes added to commit", "Everything up-to-date")
# The command never got as far as the work.
_NOT_RUN = (
    "operation not permitted",
    "failed in sandbox",
    "permission denied",
    "permission for this action",
    "missing script",
    "no rule to make target",
)


class Proof(NamedTuple):
    name: str  # `go test`, `git commit`
    passed: bool
    is_check: bool


def proofs(step: Step) -> list[Proof]:
    """Latest first. Nothing for a command that was refused, never ended or could not start."""
    if step.action != "run" or step.rejected or step.tool.lower() not in SHELL_TOOLS:
        return []
    commands = simple_commands(step.text)
    relevant = [simple for simple in commands if checks(simple) or commits(simple) or publishes(simple)]
    if not relevant or not _has_ended(step):
        return []
    output = "\n" + plain(head_and_tail(step.output, _OUTPUT_CHARS))
    found = []
    for simple in reversed(relevant):
        is_check = checks(simple)
        failed = _check_failed(output) if is_check else _saving_failed(output)
        if failed is None or (step.error and not failed and not _decides_exit(simple, commands)):
            continue
        passed = not (failed or step.error)
        if passed or not any(sign in output.lower() for sign in _NOT_RUN):
            found.append(Proof(kind_of(simple), passed, is_check))
    return found


def unanswered_check(steps: Iterable[Step]) -> str:
    """The name of the first check in `steps` whose result the log does not hold, or an empty string."""
    for step in steps:
        if step.action == "run" and not step.rejected and not _has_ended(step):
            for simple in filter(checks, simple_commands(step.text)):
                return kind_of(simple)
    return ""


def _has_ended(step: Step) -> bool:
    return bool(step.result_line or step.output) and not step.output.endswith(STILL_RUNNING)


def _check_failed(output: str) -> bool | None:
    """None when there was nothing to check."""
    if "no tests ran" in output or "No tests found" in output or "command not found" in output:
        return None
    return bool(_CHECK_FAILED.search(output))


def _saving_failed(output: str) -> bool | None:
    """None when there was nothing to commit or push."""
    if " changed, " not in output and any(sign in output for sign in _NOTHING_TO_SAVE):
        return None
    return any(sign in output for sign in _GIT_FAILED)


def _decides_exit(simple: SimpleCommand, commands: tuple[SimpleCommand, ...]) -> bool:
    """In `pytest | grep FAIL`, a failing exit code is grep's."""
    return all(later.then == "&&" for later in commands[commands.index(simple) : -1])


def changes_code(step: Step) -> bool:
    """Whether the step makes earlier checks stale. Prose, and files outside the project, do not."""
    if step.kind != "tool" or step.rejected or (step.error and step.action == "edit"):
        return False
    if step.action == "edit" or (step.action == "run" and step.files):
        return not step.files or any(
            not is_outside(file) and not file.endswith(_PROSE) for file in step.files
        )
    return False


def changes_anything(step: Step) -> bool:
    if step.action == "edit":
        return not step.error and not (step.files and all(map(is_scratch, step.files)))
    return step.action == "run" and (bool(step.files) or any(map(changes_files, simple_commands(step.text))))
