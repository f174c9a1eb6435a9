"""What one shell step proves: that a check passed or failed, or that the work was committed."""

from __future__ import annotations

import re
from typing import NamedTuple

from memtui.trajectories.commands import changes_files, checks, commits, publishes
from memtui.trajectories.model import Step
from memtui.trajectories.paths import is_outside
from memtui.trajectories.shell import SHELL_TOOLS, STILL_RUNNING, Simple, simple_commands

_EDGE_CHARS = 2000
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
# The command never got as far as the work.
_NOT_RUN = (
    "command not found",
    "operation not permitted",
    "failed in sandbox",
    "permission denied",
    "permission for this action",
    "missing script",
    "no rule to make target",
    "no tests ran",
    "no tests found",
    "nothing to commit",
    "no changes added to commit",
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
    telling = [simple for simple in commands if checks(simple) or commits(simple) or publishes(simple)]
    if not telling or not (step.result_line or step.output) or step.output.endswith(STILL_RUNNING):
        return []
    output = step.output
    if len(output) > 2 * _EDGE_CHARS:
        output = f"{output[:_EDGE_CHARS]}\n{output[-_EDGE_CHARS:]}"
    lower = output.lower()
    if any(sign in lower for sign in _NOT_RUN):
        return []
    found = []
    for simple in reversed(telling):
        is_check = checks(simple)
        if is_check:
            failed = bool(_CHECK_FAILED.search("\n" + re.sub(r"\x1b\[[\d;]*m", "", output)))
        else:
            failed = any(sign in lower for sign in _GIT_FAILED)
        if failed or not step.error:
            found.append(Proof(_name(simple), not failed, is_check))
        elif _decides_exit(commands[commands.index(simple) :]):
            found.append(Proof(_name(simple), False, is_check))
    return found


def _decides_exit(rest: tuple[Simple, ...]) -> bool:
    """In `pytest | grep FAIL`, a failing exit code is grep's."""
    return all(simple.then == "&&" for simple in rest[:-1])


def _name(simple: Simple) -> str:
    """The program with its subcommand or task, but no argument that could be long or private."""
    words = [simple.program]
    for arg in simple.args[:2]:
        if not re.fullmatch(r"[a-z][a-z:-]{1,19}", arg):
            break
        words.append(arg)
        if arg not in ("run", "pr"):
            break
    return " ".join(words)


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
        return not step.error
    return step.action == "run" and (bool(step.files) or any(map(changes_files, simple_commands(step.text))))
