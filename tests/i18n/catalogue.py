"""Find the marked strings. `python -m tests.i18n.catalogue` brings `ko.po` into line with them.

It adds an empty entry for each new string, drops stale ones, sorts, and lists what is left to translate.
Given a file of `English => Korean` lines (or `-` for stdin), it takes translations from there. A line that
starts with `core: ` is a pattern of a lower layer's English.
"""

import ast
import fileinput
import sys
from functools import cache
from pathlib import Path
from string import Formatter

import click
import polib

import memtui
from memtui.cli.main import cli
from memtui.cli.translated_help import TranslatingFormatter
from memtui.i18n.catalogue import CORE, catalogue_file

SOURCE = Path(memtui.__file__).parent
# For each marking function, the arguments that are text.
MARKERS = {"tr": slice(0, 1), "later": slice(0, 1), "key": slice(2, 4), "trn": slice(1, 3)}


@cache
def trees(package=""):
    files = sorted((SOURCE / package).rglob("*.py"))
    return {file.relative_to(SOURCE): ast.parse(file.read_text("utf-8")) for file in files}


def marking_calls(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and (name := getattr(node.func, "id", "")) in MARKERS:
            texts = [arg for arg in node.args[MARKERS[name]] if isinstance(arg, ast.Constant) and arg.value]
            if texts:
                yield name, node, texts


def marked():
    """Each marked string, with its plural or ""."""
    found = {}
    for tree in (*trees("tui").values(), *trees("cli").values()):
        for name, _, texts in marking_calls(tree):
            if name == "trn":
                noun, plural, *_ = [text.value for text in texts] + [texts[0].value + "s"]
                found[f"{{n}} {noun}"] = f"{{n}} {plural}"
            else:
                found |= {text.value: found.get(text.value, "") for text in texts}
    return dict.fromkeys(help_sentences(), "") | found


def help_sentences():
    found = []

    class Recorder(TranslatingFormatter):
        def translate(self, sentence):
            found.append(sentence)
            return sentence

    with cli.make_context("memtui", [], resilient_parsing=True) as root:
        cli.format_help(root, Recorder())
        for name in cli.list_commands(root):
            commands = [cli.get_command(root, name)]
            for command in (*commands, *getattr(commands[0], "commands", {}).values()):
                command.format_help(click.Context(command, parent=root), Recorder())
    return found


def placeholders(template):
    """Each name with its format. A date's format is the translator's to choose."""
    fields = [(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None]
    return {(name, "%" if spec.startswith("%") else spec) for name, spec in fields}


def load():
    return polib.pofile(str(catalogue_file("ko")), wrapwidth=0)


def translation(entry):
    return entry.msgstr_plural.get(0, "") if entry.msgid_plural else entry.msgstr


def order(entry):
    return entry.msgctxt or "", entry.msgid


def update(lines):
    catalogue = load()
    known = {order(entry): translation(entry) for entry in catalogue}
    for line in filter(str.strip, lines):
        english, korean = line.rstrip("\n").replace("\\n", "\n").split(" => ")
        known[CORE if english.startswith("core: ") else "", english.removeprefix("core: ")] = korean
    entries = [
        polib.POEntry(msgctxt=CORE, msgid=english, msgstr=korean)
        for (context, english), korean in known.items()
        if context and korean
    ]
    for english, plural in marked().items():
        korean = known.get(("", english), "")
        forms = {"msgid_plural": plural, "msgstr_plural": {0: korean}} if plural else {"msgstr": korean}
        entries.append(polib.POEntry(msgid=english, **forms))
    catalogue[:] = sorted(entries, key=order)
    catalogue.save()
    for entry in catalogue:
        if not translation(entry):
            print(entry.msgid.replace("\n", "\\n"), "=> ")


if __name__ == "__main__":
    with fileinput.input(encoding="utf-8") as given:
        update(given if sys.argv[1:] else ())
