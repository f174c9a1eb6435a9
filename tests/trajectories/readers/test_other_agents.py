"""The readers of the other agents, given mangled records."""

import json
import random

import pytest

from memtui.trajectories import readers
from memtui.trajectories.episodes import split
from tests.other_logs import ALL, GeminiDocument, QwenLog
from tests.trajectories.readers.test_any_log import mutated


@pytest.mark.parametrize("Log", ALL)
def test_mangled_records_never_raise(Log):
    log = (
        Log().prompt("fix the cart").run("pytest", "1 failed", 1).edit("cart.py").interrupt().prompt("again")
    )
    if Log.has_results:
        log.refuse("rm x").compact().prompt("undo me").rewind().reply("Done.")
    is_document = Log is GeminiDocument or Log.agent == "opencode"
    for seed in range(100):
        rng, reader = random.Random(seed), readers.reader_of(Log.agent)
        if is_document:
            document = json.loads(log.data())
            records = list(reader.records_in({key: mutated(value, rng) for key, value in document.items()}))
        lines = [
            json.dumps(mutated(record, rng)).encode() for record in (records if is_document else log.records)
        ]
        readers.detect(b"\n".join(lines))
        reading, header = readers.read(Log.agent, lines, name=log.place()), reader(log.place())
        assert header.identify(lines).id == reading.id, seed
        assert type(header.locate(list)) is str, seed
        assert [step for draft in split(reading) for step in draft.steps] == reading.steps, seed
        assert len({(step.line, step.block) for step in reading.steps}) == len(reading.steps), seed
        texts = [text for s in reading.steps for text in (s.text, s.tool, s.diff, s.output, *s.files)]
        assert "".join([*texts, reading.id, reading.cwd, reading.title, "."]).encode(), seed


def test_qwen_is_told_from_claude_code_when_its_first_line_is_cut_short():
    assert readers.detect(QwenLog().prompt("word " * 2000).data()[:4000]) == "qwen"
