"""Turn a record from the team's server into rows for the store. Nothing in it is trusted."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from memtui.curator.layout import attributed
from memtui.errors import BadInput
from memtui.store.episodes import StoredEpisode
from memtui.store.formats import digest
from memtui.store.pulled import PulledLabel
from memtui.store.trajectories import Totals
from memtui.team import record
from memtui.team.record import SharedEpisode
from memtui.text.sanitize import one_line, plain
from memtui.trajectories.episodes import RawEpisode
from memtui.trajectories.packing import pack, safe_name
from memtui.trajectories.paths import is_inside
from memtui.trajectories.readers.content import without_payload
from memtui.trajectories.titles import TITLE_CHARS, session_title
from memtui.trajectories.types import Outcome, Step

_NAME_CHARS = 32
_ID_CHARS = 160


class Arrival(NamedTuple):
    """`member` is who the server says shared it, and `own` whether that is the user."""

    member: str
    machine: str
    id: str
    parts: Sequence[bytes]  # the header, then all the episodes in order
    own: bool = False

    @property
    def digest(self) -> int:
        return digest(b"".join([self.machine.encode(errors="replace"), *self.parts]))


class Unpacked(NamedTuple):
    label: PulledLabel
    totals: Totals
    episodes: list[StoredEpisode]


def shown_name(name: str) -> str:
    """A member's or a machine's name as one short word, which can pass for no markup and no sentence."""
    return _defused(name, r"[^\w.-]", _NAME_CHARS)


def local_id(member: str, id: str) -> str:
    """Every id in a record gets its member's name, so it cannot refer to anybody else's work."""
    return _defused(id, r"[^\w.~/-]", _ID_CHARS) + "@" + shown_name(member) if id else ""


def _defused(text: str, unwanted: str, limit: int) -> str:
    """Two texts never become one."""
    safe = re.sub(unwanted, "_", text[:limit])
    return text if safe == text else f"{safe}~{digest(text) % 2**32:08x}"


def unpack(arrival: Arrival, project: str) -> Unpacked:
    """Raises BadInput."""
    member = arrival.member
    header, shared = record.decode(arrival.parts)
    if not member or not header.id or header.id != arrival.id:
        raise BadInput("it lacks its author, or holds another session")
    author = "" if arrival.own else shown_name(member)
    episodes = [_stored(episode, member, author, header.time) for episode in shared]
    if not episodes:
        raise BadInput("it has no episodes")
    label = PulledLabel(
        id=local_id(member, header.id),
        project=project,
        agent=shown_name(header.agent) or "generic",  # a newer memtui may know more agents
        session=local_id(member, header.session),
        subagent=header.subagent,
        parent=local_id(member, header.parent),
        author=author,
        machine=shown_name(arrival.machine) or "unnamed",
    )
    totals = Totals(
        one_line(safe_name(_words(header.title)), TITLE_CHARS) or session_title(episodes),
        header.time,
        header.last_time,
        sum(episode.prompts for episode in episodes),
        sum(episode.tool_calls for episode in episodes),
        sum(episode.errors for episode in episodes),
        one_line(safe_name(_words(header.branch)), TITLE_CHARS),
    )
    return Unpacked(label, totals, episodes)


def _stored(episode: SharedEpisode, member: str, author: str, time: float | None) -> StoredEpisode:
    raw = RawEpisode(
        _words(episode.task) or "(no request)",
        [_step(step, member, author) for step in episode.steps],
        Outcome(episode.result, one_line(_words(episode.reason)), episode.judge),
        _files(episode.files_read),
        _files(episode.files_edited),
    )
    stored = pack(raw, episode.time or time)
    return stored._replace(tokens=episode.tokens or stored.tokens, notes_read="")


def _step(step: Step, member: str, author: str) -> Step:
    is_call = step.kind == "tool"
    # Here a client reports what its user did. Anywhere else, "the user" may be a product's.
    reports = step.rejected or "question" in step.tool.lower()
    return step._replace(
        text=_words(step.text),
        tool=safe_name(_words(step.tool)),
        files=_files(step.files) if is_call else (),
        diff=_words(step.diff) if is_call else "",
        output=attributed(_words(step.output), author if reports else ""),
        subagent=local_id(member, step.subagent),
    )


def _words(text: str) -> str:
    return without_payload(plain(text)) if text else ""


def _files(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if is_inside(name) and name == one_line(_words(name)))
