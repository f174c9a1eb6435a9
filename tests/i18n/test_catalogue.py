"""The catalogue and the source agree. `python -m tests.i18n.catalogue` mends most of what fails here."""

import ast
import re

from memtui.i18n.catalogue import literals
from tests.i18n.catalogue import SOURCE, load, marked, marking_calls, order, placeholders, translation, trees

# Two words, a capitalized word, or a word beside a value.
ENGLISH = re.compile(r"[A-Za-z']{2,}[,:;.]? +[A-Za-z]|^\W*[A-Z][a-z]+\W*$|\0 [a-z]{2,}|\b[a-z]{2,}:? \0")
STYLE = re.compile(r"(bold|on) \S+( \S+)*")
NAMES = {"Claude", "Claude Code", "Codex", "OpenClaw"}


def test_every_marked_string_is_translated():
    translated = {entry.msgid for entry in load() if translation(entry) and not entry.msgctxt}
    assert sorted(marked().keys() - translated) == []


def test_no_entry_is_stale():
    assert sorted({entry.msgid for entry in load() if not entry.msgctxt} - marked().keys()) == []


def test_no_pattern_of_a_lower_layer_is_stale():
    """Each phrase of a pattern is in the source, but for a counted noun or a chosen word in it."""
    nodes = (node for tree in trees().values() for node in ast.walk(tree))
    source = "\0".join(
        n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)
    ).lower()

    def written(phrase):
        words = phrase.lower().split()
        cuts = ((words[:at], words[at : at + 1], words[at + 1 :]) for at in range(len(words) + 1))
        return any(all(" ".join(part) in source for part in cut) for cut in cuts)

    for entry in load():
        phrases = [phrase for part in literals(entry.msgid) for phrase in re.split(r"[,;:.]", part)]
        assert not entry.msgctxt or all(map(written, phrases)), entry.msgid


def test_entries_are_sorted_and_unique():
    keys = [order(entry) for entry in load()]
    assert keys == sorted(set(keys))


def test_translations_have_the_same_placeholders():
    assert [e.msgid for e in load() if placeholders(e.msgid) != placeholders(translation(e))] == []


def test_calls_fill_their_placeholders():
    for file, tree in (trees("tui") | trees("cli")).items():
        for name, call, texts in marking_calls(tree):
            if name == "tr":
                wanted = {name for name, _ in placeholders(texts[0].value)}
                assert wanted == {given.arg for given in call.keywords}, f"{file}:{call.lineno}"


def test_no_particle_after_a_placeholder_is_fixed():
    fixed = re.compile(r"\}[”’'`]?(을|를|이|가|은|는|과|와|로|으로)(?![(가-힣])")
    assert [entry.msgid for entry in load() if fixed.search(translation(entry))] == []


def unmarked(source):
    """English in the source that no marker holds. A line that ends in `# not shown` is passed over."""
    tree, lines = ast.parse(source), source.splitlines()
    passed = {text for _, _, texts in marking_calls(tree) for text in texts}
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):
            passed.add(node.value)  # a docstring
        elif isinstance(node, ast.Assign) and lines[node.end_lineno - 1].endswith("# not shown"):
            passed.update(ast.walk(node))
        elif isinstance(node, ast.keyword) and node.arg == "classes":
            passed.add(node.value)
        elif isinstance(node, ast.Call) and re.match(r"re\.|TypeVar|ParamSpec", ast.unparse(node.func)):
            passed.update(ast.walk(node))
        if isinstance(node, ast.JoinedStr):
            passed.update(node.values)
            text = "".join(part.value if isinstance(part, ast.Constant) else "\0" for part in node.values)
        else:
            text = node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
        english = ENGLISH.search(text) and text not in NAMES and not STYLE.fullmatch(text)
        if english and node not in passed and not lines[node.end_lineno - 1].endswith("# not shown"):
            yield node.lineno, text


def test_the_app_has_no_unmarked_english():
    found = [(str(f), *one) for f in trees("tui") for one in unmarked((SOURCE / f).read_text("utf-8"))]
    assert found == []


def test_unmarked_english_is_noticed():
    source = 'say("Nothing here")\nsay(f"{n} waiting")\nsay(tr("Nothing here"), "bold warn")\nView("Help")'
    assert [line for line, _ in sorted(unmarked(source))] == [1, 2, 4]
