"""The parts of a shell command that are worth running again."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from memtui.trajectories.commands import kind_of, only_looks
from memtui.trajectories.shell import STRING, SimpleCommand, is_compound, pipelines, simple_commands

_SHORTENING = (
    r"(?<! )(?: +2>(?:&1|/dev/null)(?= *(?:$|[|;&]))| *\| *(?:head|tail)(?: -n)? +-?\d+(?= *(?:$|[;&\n])))"
)
_HEREDOC = r"""(?s)<<-?[ \t]*['"]?([A-Za-z_][\w-]*+)['"]?([^\n]{0,500}+)\n.*?(?:\n[ \t]*\1[ \t]*(?=\n|$)|$)"""
_ELSEWHERE = r"""cd +["']?(?:[/~$]|[A-Z]:)"""
_PREPARES = r"(?:cd|export|unset|source|\.) "
_LONGEST_STRING = 100


class Call(NamedTuple):
    """One pipeline of a command."""

    text: str  # reusable, after any `cd`, `export` or `source` that prepared for it
    simple: SimpleCommand  # the program that it is about
    folder: str = ""  # the absolute path that the command changed to first

    @property
    def kind(self) -> str:
        return kind_of(self.simple)

    @property
    def is_lookup(self) -> bool:
        """Whether it only reads files, so that a miss is its answer and no fault."""
        return only_looks(self.simple) and self.simple.program != "git"

    @property
    def is_script(self) -> bool:
        """Whether it runs code that was written on the spot."""
        return bool(re.search(r"""<<|\b(?:python3?|node|ruby|perl|bun|sh|bash) -[cep] ['"]""", self.text))


def reusable(command: str) -> str:
    """Without `cd` to an absolute path, read-only pipelines, long strings, `2>&1` and `| tail`."""
    text = _elided(command)
    if not is_compound(text):
        needed = (part.text + part.then for part in pipelines(text) if _is_needed(part.text.strip()))
        text = "".join(needed).strip(" ;\n").removesuffix("&&").rstrip() or text
    return _shortened(text)


def calls_in(command: str) -> list[Call]:
    found = []
    prepared: list[str] = []
    folder = ""
    outside: tuple[list[str], str] | None = None
    for part in pipelines(_elided(re.sub(_HEREDOC, r"<<…\2", command) if "<<" in command else command)):
        text = re.sub(r"^(?:do|then|else) +", "", part.text.strip())
        # A subshell's brackets belong to no one pipeline, and what is prepared inside ends with it.
        unclosed = text.count("(") - text.count(")")
        if unclosed > 0 and text[0] == "(":
            text, outside = text[1:].lstrip(), (prepared[:], folder)
        elif unclosed < 0 and outside:
            text = re.sub(r" *\)(?=[^)]*$)", "", text)
        text = _shortened(text)
        if re.match(_PREPARES, text):
            if re.match(_ELSEWHERE, text):
                folder = text[3:].strip(" '\"")
            else:
                prepared.append(text)
        elif simples := simple_commands(text):
            main = next((simple for simple in simples if not only_looks(simple)), simples[0])
            found.append(Call(" && ".join([*prepared, text]), main, folder))
        if unclosed < 0 and outside:
            (prepared, folder), outside = outside, None
    # Alone, it prepares for the commands of later steps.
    if not found and prepared:
        return [Call(" && ".join(prepared), simple) for simple in simple_commands(prepared[-1])[:1]]
    return found


def blamed(calls: Sequence[Call], error: str) -> int:
    """Which of a command's calls an error is about: the one that it names, else the last that does work."""
    named = names_in(error.lower())

    def weight(at: int) -> tuple[int, bool, int]:
        call = calls[at]
        own = names_in(call.text.lower())
        is_named = call.simple.program in named or error.startswith(f"{call.simple.program}:")
        return 2 * is_named + min(len(own & named), 2), not only_looks(call.simple), at

    return max(range(len(calls)), key=weight)


def names_in(text: str) -> set[str]:
    """The words, options and paths of a command or of its output, as they are written."""
    return {word.rstrip("./") for word in re.findall(r"[\w./@*+~-]{2,}", text)} - {""}


def _shortened(text: str) -> str:
    return re.sub(_SHORTENING, "", text) if "|" in text or "2>" in text else text


def _is_needed(pipeline: str) -> bool:
    if pipeline.startswith("cd "):
        return not re.match(_ELSEWHERE, pipeline)
    return not all(map(only_looks, simple_commands(pipeline))) or bool(re.match(r"\w+=", pipeline))


def _elided(command: str) -> str:
    """A long message or script in quotes would push the command's own flags out of the line."""

    def short(string: re.Match[str]) -> str:
        is_short = len(string[0]) <= _LONGEST_STRING and "\n" not in string[0]
        return string[0] if is_short else f"{string[0][-1]}…{string[0][-1]}"

    return re.sub(STRING, short, command.replace("\\\n", " ").strip())
