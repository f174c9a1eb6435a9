"""What every source of lessons shares: paragraphs without markup, and a step's words as a lesson."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from memtui.dream.types import Lesson, Mark, fingerprint
from memtui.language import cues
from memtui.text.dates import local_day
from memtui.text.markdown import MarkdownLine, bare_lines, scan
from memtui.text.sentences import sentence_offsets
from memtui.trajectories.types import Episode, Step

LONGEST_LESSON = 400
_LONGEST_PARAGRAPH = 4_000  # anything longer is pasted data

_LONGEST_PROMPT = 1_500
_DOCUMENT = re.compile(r"(?m)^[^\S\n]*+(?:#{1,6} |<\w[^>\n]*>)")

_ENDED = re.compile(r"[.!?:。！？：][\"'*)`]*$")
_WRAP_WIDTH = 60
_DECORATION = re.compile(
    r"^(?:[\s\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]"
    r"|[\[(]?\d{1,2}:\d\d(?::\d\d)?(?: ?[AaPp][Mm]\b)?[\])]?\s*[-–—:]?\s)+"
)


class Paragraph(NamedTuple):
    """A list item or a paragraph. `text` keeps the line feeds at which it was wrapped."""

    line: int
    text: str
    indent: int | None  # of a list item

    def sentences(self) -> Iterator[tuple[int, str]]:
        """Each sentence, after its line."""
        for start, sentence in sentence_offsets(self.text):
            yield self.line + self.text.count("\n", 0, start), sentence


def paragraphs(text: str, first_line: int = 1) -> list[Paragraph]:
    """The prose of `text`, without its code, comments, tables and headings."""
    found: list[Paragraph] = []
    lines, above = bare_lines(text), ""
    for number, (raw, line) in enumerate(zip(lines, scan(lines, frontmatter=False), strict=True), first_line):
        if line.kind == "item":
            found.append(Paragraph(number, line.text, line.depth))
        elif (
            line.kind == "text" and above and len(found[-1].text) < _LONGEST_PARAGRAPH and _wraps(above, line)
        ):
            found[-1] = found[-1]._replace(text=f"{found[-1].text}\n{line.text}")
        elif line.kind in ("text", "quote"):
            found.append(Paragraph(number, raw.strip(), None))
        above = raw.rstrip() if line.kind in ("item", "text", "quote") else ""
    return [paragraph for paragraph in found if len(paragraph.text) <= _LONGEST_PARAGRAPH]


def _wraps(above: str, line: MarkdownLine) -> bool:
    """Whether `line` continues the one above. Logs often put separate statements on adjacent lines."""
    if _ENDED.search(above) or re.match(r"\**[\w ]{1,20}\**[:：]", line.text):
        return False
    return line.depth > 0 or (len(above) >= _WRAP_WIDTH and not line.text[0].isupper())


def is_document(prompt: str) -> bool:
    """Whether it is a plan, a template or a log, by its length, headings or tags."""
    return len(prompt) > _LONGEST_PROMPT or bool(_DOCUMENT.search(prompt))


def tidy(text: str) -> str:
    """One line, without emphasis, comments, or a leading emoji or time of day."""
    # No comment is looked for after the last one's end, where every search would run to the end of the text.
    head, end, tail = " ".join(text.split()).rpartition("-->")
    text = re.sub(r"<!--.*?-->|\*\*", "", head + end) + tail.replace("**", "")
    return _DECORATION.sub("", text).strip()


def lesson_at(episode: Episode, step: Step, text: str, mark: Mark) -> Lesson | None:
    """None when the log gives no time, because a lesson without a day cannot pass the gates."""
    time = step.time if step.time is not None else episode.time
    if time is None:
        return None
    return Lesson(
        text=text,
        source=episode.id,
        line=step.line,
        day=local_day(time),
        mark=mark,
        context=episode.id,
        fingerprint=fingerprint(text),
        kind="episode",
        step=step.id_in(episode.trajectory),
        trajectory=episode.trajectory,
        author=episode.author,
    )


def is_ending(text: str) -> bool:
    """Whether it says that a problem is over."""
    return bool(cues.RESOLVED.search(text)) and not (
        cues.UNRESOLVED.search(text) or cues.STANDING.search(text)
    )
