"""Shorthand for the readers' tests."""

import json

from memtui.trajectories import readers


def read(log, **options):
    return readers.read(readers.detect(log.data()), log.lines(), name=log.place(), **options)


def read_records(*records):
    lines = [json.dumps(record).encode() + b"\n" for record in records]
    return readers.read(readers.detect(b"".join(lines)), lines, name="log.jsonl")


def said(reading):
    return [(step.kind, step.text) for step in reading.steps]
