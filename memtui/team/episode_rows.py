"""Write one session to the server: its row, and its episodes with what searches go by."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence

from memtui.search.filters import marked_paths
from memtui.search.writer import fields_of
from memtui.store.formats import digest
from memtui.team.incoming import Arrival
from memtui.team.link import Link
from memtui.team.selection import Candidate
from memtui.team.sessions import Exported
from memtui.text.terms import spaced_terms
from memtui.trajectories.types import Episode, Step

# A tsvector holds a megabyte.
_MOST_TERM_BYTES = 300_000
# How much of an episode's one vector is its request's. The rest is its conclusion's.
_REQUEST_SHARE = 0.65
_SESSION = (
    "INSERT INTO memtui.sessions (project, id, origin, name, root, header, digest, made, size)"
    " VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s) ON CONFLICT (project, author, id) DO UPDATE SET"
    " (origin, name, root, header, digest, made, size, erased) = (excluded.origin, excluded.name,"
    " excluded.root, excluded.header, excluded.digest, excluded.made, excluded.size, NULL)"
)
_TERMS = "array_to_tsvector(string_to_array(%s, ' '))"
_EPISODE = (
    "INSERT INTO memtui.episodes"
    " (project, session, place, digest, record, time, agent, outcome, files, asked, said, terms)"
    f" VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, {_TERMS}, {_TERMS}, {_TERMS})"
)
_VECTOR = "INSERT INTO memtui.vectors (project, session, place, model, data) VALUES (%s, %s, %s, %s, %s)"
_OWN = "memtui.episodes WHERE project = %s AND author = %s AND session = %s"


def size_of(exported: Exported) -> int:
    """More for a longer log, and for one in which more outcomes were marked."""
    return sum(episode.steps + (episode.outcome.by == "human") for episode, _ in exported.episodes)


def write(
    link: Link, candidate: Candidate, exported: Exported, vectors: Mapping[str, tuple[int, bytes]]
) -> None:
    """Only the episodes that differ are sent."""
    server, (own, sent), (header, *records) = link.server, candidate, exported.parts
    key = link.remote, str(sent.id)
    content = Arrival(link.me, link.origin, own.id, exported.parts).digest
    server.run(_SESSION, (*key, link.origin, own.id, own.root, header, content, sent.made, size_of(exported)))
    place = link.remote, link.me, str(sent.id)
    held = {tuple(row) for row in server.rows(f"SELECT place, digest FROM {_OWN}", place)}
    made = [vectors.get(episode.id) for episode, _ in exported.episodes]
    digests = [
        digest(record + (vector[1] if vector else b"")) for record, vector in zip(records, made, strict=True)
    ]
    if stale := [at for at, _ in held - set(enumerate(digests))]:
        server.run(f"DELETE FROM {_OWN} AND place = ANY (%s)", (*place, stale))
    new = [at for at, each in enumerate(digests) if (at, each) not in held]
    server.run_many(
        _EPISODE, ((*key, at, digests[at], records[at], *searchable(*exported.episodes[at])) for at in new)
    )
    if embedded := [(*key, at, vector[0], _one_vector(vector[1])) for at in new if (vector := made[at])]:
        server.run_many(_VECTOR, embedded)


def searchable(episode: Episode, steps: Sequence[Step]) -> tuple[object, ...]:
    """The columns from `time` to `terms`."""
    fields = fields_of(episode, steps)
    files = marked_paths(episode.files_edited)
    marks = (mark(name) + " " for name in (episode.agent, *files.split("/")) if name.strip())
    asked = "".join(marks) + fields.task + spaced_terms(episode.title)
    said = asked + fields.said
    return (
        episode.time or 0.0,
        episode.agent,
        episode.outcome.result,
        files,
        *map(_distinct, (asked, said, said + fields.files + fields.output)),
    )


def mark(name: str) -> str:
    """A term that no text has, for an agent's, a file's or a folder's name, so that filters use the index."""
    return f"/{digest(name) % 2**32:x}"


def _distinct(terms: str) -> str:
    joined = " ".join(dict.fromkeys(terms.split())).encode() + b" "
    return joined[:_MOST_TERM_BYTES].rpartition(b" ")[0].decode()


def _one_vector(data: bytes) -> list[float]:
    both = struct.unpack(f"<{len(data) // 2}e", data)
    pairs = zip(both, both[len(both) // 2 :], strict=False)
    mixed = [_REQUEST_SHARE * request + (1 - _REQUEST_SHARE) * ending for request, ending in pairs]
    length = math.hypot(*mixed) or 1.0
    return [value / length for value in mixed]
