"""Prepare an episode for the store: no secrets, no control characters, no text of unbounded length."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import orjson
import zstandard

from memtui.store import formats
from memtui.store.episodes import StoredEpisode
from memtui.text.sanitize import plain
from memtui.text.secrets import redact, redact_and_cut
from memtui.text.tokens import count_tokens
from memtui.trajectories.episodes import RawEpisode
from memtui.trajectories.fixes import failures_in
from memtui.trajectories.note_reads import notes_read
from memtui.trajectories.titles import episode_title
from memtui.trajectories.types import ANSWER, Step

# Characters kept of each text. The archive has the rest.
WORDS_CAP = 12_000
THINKING_CAP = 2_000
CALL_CAP = 2_000
OUTPUT_CAP = 4_000
DIFF_CAP = 3_000
TASK_CAP = 2_000
_BREAK_SECONDS = 1_800
_NAME_CAP = 400
_STRING_CAP = 50_000  # of a raw record on screen
_RECORD_CAP = 200_000
_MOST_FILES = 200
# An episode of more steps keeps less of each call, so that it still opens at once.
_ROOMY_STEPS = 500
_SMALLEST_CAP = 240


@lru_cache(maxsize=4096)
def safe_name(name: str) -> str:
    return redact_and_cut(name, _NAME_CAP).replace("\n", " ")


def pack(episode: RawEpisode, fallback_time: float | None) -> StoredEpisode:
    steps = episode.steps
    share = min(1.0, _ROOMY_STEPS / len(steps))
    safe = [_safe_step(step, share) for step in steps]
    # One step a line, so that a few can be read without parsing the rest.
    text = b"\n".join(orjson.dumps(formats.write(formats.STEP, step)) for step in safe)
    task = redact_and_cut(episode.task, TASK_CAP)
    stored = StoredEpisode(
        line=steps[0].line,
        block=steps[0].block,
        time=next((step.time for step in steps if step.time is not None), fallback_time),
        steps=len(steps),
        prompts=sum(step.kind == "prompt" and step.tool != ANSWER for step in steps),
        tool_calls=sum(step.kind == "tool" for step in steps),
        errors=sum(step.error for step in steps if step.kind == "tool"),
        tokens=sum(
            count_tokens(text, quick=True) for s in steps for text in (s.text, s.output, s.diff) if text
        ),
        result=episode.outcome.result,
        judge=episode.outcome.by,
        reason=redact_and_cut(episode.outcome.reason, _NAME_CAP),
        task=task,
        files_read="\n".join(_names(episode.files_read)),
        files_edited="\n".join(_names(episode.files_edited)),
        data=zstandard.compress(text),
        failures=() if episode.automated else failures_in(safe),
        automated=episode.automated,
        title=episode_title(task, safe),
        seconds=_working_seconds(steps),
        notes_read="\n".join(_names(notes_read(safe))),
    )
    columns = orjson.dumps(formats.write(formats.EPISODE_DIGEST, stored))
    columns += b"".join(orjson.dumps(tuple(failure)) for failure in stored.failures)
    return stored._replace(digest=formats.digest(columns + stored.data))


def _working_seconds(steps: list[Step]) -> int:
    times = sorted(step.time for step in steps if step.time)
    return round(sum(later - time for time, later in pairwise(times) if later - time < _BREAK_SECONDS))


def _safe_step(step: Step, share: float) -> Step:
    def cap(full: int) -> int:
        return full if share == 1 else max(int(full * share), _SMALLEST_CAP)

    if step.kind != "tool":
        limit = cap(THINKING_CAP) if step.kind in ("thinking", "notice") else WORDS_CAP
        return step._replace(
            text=redact_and_cut(step.text, limit), output=redact_and_cut(step.output, cap(OUTPUT_CAP))
        )
    return step._replace(
        text=redact_and_cut(step.text, cap(CALL_CAP)),
        tool=safe_name(step.tool),
        files=_names(step.files),
        diff=redact_and_cut(step.diff, cap(DIFF_CAP)),
        output=redact_and_cut(step.output, cap(OUTPUT_CAP)),
    )


def _names(files: Iterable[str]) -> tuple[str, ...]:
    return tuple(safe_name(file) for file in tuple(files)[:_MOST_FILES])


def readable(line: bytes) -> str:
    """A raw record as indented JSON, redacted and of bounded length."""
    text = line.decode("utf-8", "replace").rstrip("\r\n")
    try:
        # Strings are redacted unescaped, then the whole again, for secrets that only their key gives away.
        text = json.dumps(_safe_strings(json.loads(text)), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        text = plain(text)
    return redact_and_cut(redact(text), _RECORD_CAP)


def _safe_strings(value: object) -> object:
    if isinstance(value, str):
        return redact_and_cut(value, _STRING_CAP)
    if isinstance(value, list):
        return [_safe_strings(item) for item in value]
    if isinstance(value, dict):
        return {key: _safe_strings(item) for key, item in value.items()}
    return value
