"""Every parser of user text, as a function of one string."""

import inspect
import pkgutil
from contextlib import suppress
from datetime import date
from importlib import import_module

from memtui.config import DreamSettings
from memtui.dream import said_once, wording
from memtui.dream.clauses import clauses
from memtui.dream.logs import DailyLogReader
from memtui.errors import BadInput
from memtui.notes import frontmatter, team
from memtui.notes.files import FileInfo
from memtui.notes.parse import parse_page
from memtui.text import dates, json5
from memtui.text.encoding import decode
from memtui.text.markdown import bare_lines
from memtui.trajectories import episodes, packing, readers
from memtui.trajectories.types import Step
from memtui.tui.views.markdown import markdown
from tests.logs import ClaudeLog, CodexLog

_PACKAGES = [
    "text",
    "language",
    "trajectories",
    "notes",
    "search",
    "retrieval",
    "curator",
    "dream",
    "tui.views",
]
# These take a string that memtui wrote.
_OWN_TEXT = {"text.secret_values.compiled", "dream.records.lessons_from", "dream.records.theme_from"}
# These get one tidied sentence of bounded length. "typed rules" covers them through their callers.
_SHORT_TEXT = ("dream.lasting.", "dream.wording.", "language.lasting.", "language.requests.")
_DAY = date(2031, 5, 4)


def _by_signature():
    """Each public function that needs only a text or its lines, so that a new one is covered too."""
    for package in map(import_module, (f"memtui.{name}" for name in _PACKAGES)):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for name, value in vars(import_module(found.name)).items():
                function = inspect.unwrap(value) if callable(value) else None
                if inspect.isfunction(function) and function.__module__ == found.name and name[0] != "_":
                    parameters = inspect.signature(function).parameters.values()
                    needs = [one.annotation for one in parameters if one.default is one.empty]
                    if parser := _given_text(function, needs):
                        yield f"{found.name.removeprefix('memtui.')}.{name}", parser


def _given_text(function, needs):
    if needs in (["str"], [str]):
        return function
    return (lambda text: function(bare_lines(text))) if needs in (["list[str]"], [list[str]]) else None


def imported(agent, lines):
    """What a sync makes of a log."""
    return [packing.pack(episode, None) for episode in episodes.split(readers.read(agent, lines))]


def _in_log(agent, kind, write):
    return lambda text: imported(agent, write(kind().prompt("fix the cart"), text).reply("Done.").lines())


def _page(*, is_index):
    info = FileInfo("a.md", "/m/a.md", 0, 0.0, "")
    return lambda text: parse_page(info, text.encode(), is_index=is_index, by_entry=True)


def _daily(text):
    return DailyLogReader(DreamSettings()).daily("a.md", _DAY, "## Lessons\n" + text)


def _typed(text):
    step = Step(1, 0, "prompt", text)
    return [wording.typed_chance(one) for one in clauses(text)[0]], list(said_once.in_prompts([step]))


def _drawn(text):
    return [block.text() for block in markdown(text) if callable(block.text)]


def _takes_any_text(name):
    return name not in _OWN_TEXT and not name.startswith(_SHORT_TEXT)


def _json5(text):
    try:
        return json5.loads(text)
    except (ValueError, RecursionError):
        return None


def _team_note(text):
    with suppress(BadInput):
        team.checked(text)


PARSERS = {name: parser for name, parser in _by_signature() if _takes_any_text(name)} | {
    "a prompt": _in_log("claude-code", ClaudeLog, lambda log, text: log.reply("Done.").prompt(text)),
    "a reply": _in_log("claude-code", ClaudeLog, lambda log, text: log.edit("a.py").reply(text)),
    "a command": _in_log(
        "claude-code", ClaudeLog, lambda log, text: log.run(text, "no", True).run(text + "x")
    ),
    "an error": _in_log(
        "claude-code", ClaudeLog, lambda log, text: log.run("pytest", text, True).run("pytest")
    ),
    "a Codex prompt": _in_log("codex", CodexLog, lambda log, text: log.prompt(text)),
    "a Codex output": _in_log("codex", CodexLog, lambda log, text: log.run("pytest", text)),
    "a Codex script": _in_log("codex", CodexLog, lambda log, text: log.script(text)),
    "typed rules": _typed,
    "a drawn page": _drawn,
    "a note": _page(is_index=False),
    "an index": _page(is_index=True),
    "a daily log": _daily,
    "learnings": lambda text: DailyLogReader(DreamSettings()).learnings("ERRORS.md", text),
    "frontmatter": lambda text: frontmatter.set_field(f"---\nname: {text}\n---\n", "name", "x"),
    "a period": lambda text: dates.period_in(text, _DAY),
    "an encoding": lambda text: decode(text.encode()),
    "text.json5.loads": _json5,
    "notes.team.checked": _team_note,
}
