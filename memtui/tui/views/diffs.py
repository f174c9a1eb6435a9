"""Draw a unified diff: signs stay in a gutter when lines wrap, and the words that changed stand out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from itertools import groupby, islice, pairwise

from rich.text import Text

from memtui.i18n import tr
from memtui.tui.drawing import cell, words
from memtui.tui.widgets.viewer import TextBlock

Span = tuple[int, int, int]  # a line of the run, and the start and end of a word in it

_STYLES = {"+": ("good", "added"), "-": ("bad", "removed")}
_WORD = re.compile(r"\w+|\S")
_MOST_COMPARED = 1_000  # words on each side
_ALIKE = 0.4  # with less in common, nearly every word would stand out
_NO_FILE = "/dev/null"


def diff_blocks(lines: Sequence[str], lead: Text, context: Callable[[str], Text]) -> Iterator[TextBlock]:
    """`context` draws a line that did not change."""
    pairs = pairwise(lines)
    headers = {at for at, (old, new) in enumerate(pairs) if old[:4] == "--- " and new[:4] == "+++ "}

    def is_change(at: int) -> bool:
        return lines[at][:1] in _STYLES and at not in headers and at - 1 not in headers

    gutters = {sign: Text.assemble(lead, (f"{sign} ", style)) for sign, (style, _) in _STYLES.items()}
    blank = Text.assemble(lead, "  ")
    for changed, places in groupby(range(len(lines)), is_change):
        if changed:
            run = [lines[at] for at in places]
            spans = cache(partial(changed_words, run))
            for at, line in enumerate(run):
                yield TextBlock(partial(_changed, line, at, spans), lead=gutters[line[0]], bar=True)
            continue
        for at in places:
            line = lines[at]
            if at in headers:
                yield TextBlock(_file(line[4:], lines[at + 1][4:]), lead=lead, bar=True)
            elif line.startswith("@@"):
                if not re.match(r"@@ -0,0 |@@ \S+ \+0,0 ", line):  # all of a file
                    yield TextBlock(words(line, "code"), lead=lead, bar=True)
            elif at - 1 not in headers:
                yield TextBlock(partial(context, line.removeprefix(" ")), lead=blank, bar=True)


def tightened(lines: Sequence[str]) -> list[str]:
    """Leave out context that is not next to a change. `⋯` stands for it, and for a hunk's line numbers."""
    kept: list[str] = []
    skipped = False
    for at, line in enumerate(lines):
        near = any(other[:1] in _STYLES for other in lines[max(at - 1, 0) : at + 2])
        if line.startswith("@@") or not near:
            skipped = True
            continue
        if skipped and kept and kept[-1][:4] != "+++ " and line[:4] != "--- ":
            kept.append(" ⋯")
        kept.append(line)
        skipped = False
    return kept


def _file(old: str, new: str) -> Text:
    before, after = old.removeprefix("a/"), new.removeprefix("b/")
    if old == _NO_FILE:
        return Text.assemble(cell(after, "bold"), "  ", (tr("new file"), "muted"))
    if new == _NO_FILE:
        return Text.assemble(cell(before, "bold"), "  ", (tr("deleted"), "muted"))
    return cell(after if before == after else f"{before} → {after}", "bold")


def _changed(line: str, at: int, spans: Callable[[], list[Span]]) -> Text:
    style, emphasis = _STYLES[line[0]]
    text = words(line[1:], style)
    for _, start, end in (span for span in spans() if span[0] == at):
        text.stylize(emphasis, start, end)
    return text


def _words(run: Sequence[str], sign: str) -> Iterator[tuple[int, re.Match[str]]]:
    for at, line in enumerate(run):
        if line[0] == sign:
            yield from ((at, word) for word in _WORD.finditer(words(line[1:]).plain))


def changed_words(run: Sequence[str]) -> list[Span]:
    """Compare all that a run of lines removes with all that it adds, so that rewrapping changes nothing."""
    old, new = (list(islice(_words(run, sign), _MOST_COMPARED + 1)) for sign in "-+")
    if not old or not new or max(len(old), len(new)) > _MOST_COMPARED:
        return []
    matcher = SequenceMatcher(
        None, [word[0] for _, word in old], [word[0] for _, word in new], autojunk=False
    )
    if sum(block.size for block in matcher.get_matching_blocks()) < _ALIKE * min(len(old), len(new)):
        return []
    spans = []
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        differing = old[old_start:old_end] + new[new_start:new_end] if tag != "equal" else []
        for at, group in groupby(differing, lambda found: found[0]):
            found = [word for _, word in group]
            spans.append((at, found[0].start(), found[-1].end()))
    return spans
