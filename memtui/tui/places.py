"""Addresses inside the app, so that anything can lead to what it refers to."""

from __future__ import annotations

from typing import Literal, NamedTuple

PaneName = Literal["notes", "trajectories", "curate", "queue", "diary"]
PANES: tuple[PaneName, ...] = ("notes", "trajectories", "curate", "queue", "diary")


class Place(NamedTuple):
    pane: PaneName
    project: str = ""
    id: str = ""  # of a note or file, an episode or step, a payload, a proposal or a diary entry
    at: int = 0  # the line of a file or the number of a step
    query: str = ""  # to highlight
