"""What is taken out of an episode before it leaves: personal files, other projects, and where things are."""

from __future__ import annotations

import os
import re
from functools import cached_property
from pathlib import PurePath

from memtui.notes.files import PERSONAL_NAMES
from memtui.store import checkouts
from memtui.store import projects as project_rows
from memtui.store.scope import Scope
from memtui.team.personal_lines import PersonalLines
from memtui.text.secrets import redact
from memtui.trajectories.paths import is_inside
from memtui.trajectories.readers.content import without_payload
from memtui.trajectories.types import Step

WITHHELD = "(not shared)"

_NAMES = "|".join(sorted({re.escape(name.rpartition("/")[2]) for name in PERSONAL_NAMES}))
_PERSONAL = (
    rf"(?<![\w-])(?:{_NAMES}|(?i:claude(?:\.local)?\.md))\b"
    r"|\.claude[/\\]rules\b|(?<![\w-])memor(?:y|ies)[/\\][^\s:'\"]{0,200}\.md\b"
    r"|\.(?:claude|codex)[\w.-]{0,40}[/\\](?:projects|plans|memories|agent-memory)\b|\.openclaw\b|\.memtui\b"
)
_HOME = r"(?:(?<![\w.~])/(?:Users|home)/|\b[A-Za-z]:(?:\\\\|[/\\])Users(?:\\\\|[/\\]))[\w.-]+"
# Claude Code names folders after a project's path.
_DASHED_HOME = re.compile(r"(?<=[/\\])(?:[A-Za-z]-)?-(?:Users|home)-\w+")
_NAME_ENDS = r"(?![\w-]|\.\w)"
# Where a diff or `head` starts on another file.
_FILE_START = re.compile(r"^(?=diff --git |--- .*\n\+\+\+ |==> .* <==$)", re.MULTILINE)
# As ripgrep lists them: a file's name, then its numbered lines.
_HEADED_FILE = re.compile(r"^([^\s:]{1,400})(?:\n(?:\d+[:-].*|--$))+", re.MULTILINE)
_LISTED_FILE = re.compile(r"^([^\s:]{1,400}?)(?::|-\d+-).*", re.MULTILINE)


class Outgoing:
    """Steps keep their places, so that a step has the same number for everyone."""

    def __init__(self, scope: Scope) -> None:
        keys = scope.checkouts_of(scope.project.key)
        self._scope, self._keys = scope, keys
        roots = [key for key in keys if not any(key.startswith(other + os.sep) for other in keys)]
        self._roots = roots
        self._root = re.compile(rf"(?<![\w.~])(?:{_any_of(roots)})(?:([/\\])(?=[\w.])|{_NAME_ENDS})")
        home = os.path.expanduser("~")
        # A diff writes `a` or `b` before an absolute path.
        self._home = re.compile(rf"{_HOME}|(?:(?<![\w.~])|(?<= [ab]))(?:{_any_of([home])}){_NAME_ENDS}")
        where = scope.locations
        folders = [
            *(scope.project_for(key).memory_dir for key in keys),
            where.claude,
            where.codex,
            where.home,
            *_other_projects(scope, keys, home),
        ]
        named = [self._placeless(str(folder)) for folder in folders]
        # Where the project is itself a folder of notes, any Markdown file is one.
        notes = r"|\.(?:md|markdown)\b" if "." in named else ""
        self._personal = re.compile(rf"{_PERSONAL}{notes}|(?<![\w.-])(?:{_any_of(named)}){_NAME_ENDS}")

    def text(self, text: str) -> str:
        """Redacted again, since the store may be from before an upgrade."""
        return redact(self._placeless(without_payload(text))) if text else ""

    def is_personal(self, text: str) -> bool:
        """Whether it names a file of notes or rules, and so may quote one."""
        return bool(self._personal.search(self._placeless(text)))

    def files(self, names: tuple[str, ...], folder: str) -> tuple[str, ...]:
        """Those inside the project, named from its root. `folder` is where in it the names start."""
        named = (folder + name if is_inside(name) else self._placeless(name) for name in names)
        return tuple(name for name in named if is_inside(name))

    def step(self, step: Step, folder: str) -> Step:
        text, files = self.text(step.text), self.files(step.files, folder)
        if step.kind == "thinking" or step.rewound or step.action == "own":
            return step._replace(text=WITHHELD, files=(), diff="", output="")
        if step.kind == "notice" and not text.startswith("$ "):
            # A summary or a hook's output may repeat anything that the agent had loaded.
            return step._replace(text=WITHHELD, output="")
        named = "\n".join([text, *map(self._placeless, step.files)])
        if step.kind in ("tool", "notice") and step.action != "agent" and self._personal.search(named):
            return step._replace(text=WITHHELD, files=files, diff="", output="")
        if step.elsewhere or any(map(self._in_own_clone, files)):
            return step._replace(text=WITHHELD, files=(), diff="", output="")
        if step.action != "run" and len(files) < len(step.files):
            return step._replace(text=WITHHELD, files=files, diff="", output="")
        output = self._without_personal(self.text(self._lines.replaced(step.output, WITHHELD)))
        if step.kind == "reply":
            text = self.text(self._lines.replaced(step.text, WITHHELD))
        return step._replace(text=text, files=files, diff=self.text(step.diff), output=output)

    def _in_own_clone(self, file: str) -> bool:
        """Whether it is in a repository that was cloned into the project. A submodule's `.git` is a file."""
        folders = (str(PurePath(root, above)) for root in self._roots for above in PurePath(file).parents)
        return any(folder not in self._keys and os.path.isdir(f"{folder}/.git") for folder in folders)

    @cached_property
    def _lines(self) -> PersonalLines:
        return PersonalLines(self._scope, self._keys)

    def _without_personal(self, output: str) -> str:
        """Without what a search or a diff of many files shows of the personal ones."""
        if not self._personal.search(output):
            return output
        output, *parts = _FILE_START.split(output)
        for part in parts:
            heading = part.split("\n", 2)[: 2 if part.startswith("---") else 1]
            output += f"{WITHHELD}\n" if any(map(self._personal.search, heading)) else part
        for listing in (_HEADED_FILE, _LISTED_FILE):
            output = listing.sub(lambda one: WITHHELD if self._personal.search(one[1]) else one[0], output)
        return output

    def _placeless(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        text = self._root.sub(lambda found: "" if found[1] else ".", text)
        return _DASHED_HOME.sub("-", self._home.sub("~", text))


def _other_projects(scope: Scope, keys: list[str], home: str) -> list[str]:
    """The folders of the user's other repositories and excluded projects, also as named from beside them."""
    others = {row.key for row in checkouts.listed(scope.db).values() if row.remote}
    others.update(key for key in project_rows.known(scope.db) if os.path.exists(os.path.join(key, ".git")))
    others.update(filter(os.path.isabs, map(os.path.expanduser, scope.settings.sync.exclude)))
    apart = [
        str(other)
        for other in map(PurePath, others)
        if not any(PurePath(own).is_relative_to(other) for own in (home, *keys))
    ]
    parents = set(map(os.path.dirname, keys))
    return [*apart, *(f"../{os.path.basename(key)}" for key in apart if os.path.dirname(key) in parents)]


def _any_of(paths: list[str]) -> str:
    """A pattern for these paths with either kind of slash, the longest first."""
    forms = {form for path in paths if len(path) > 1 for form in (path, path.replace("\\", "/"))}
    return "|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)"
