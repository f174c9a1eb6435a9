"""Search the episodes on the server: it picks candidates by index, and they are read as local ones are."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import TYPE_CHECKING, Any

from memtui.errors import BadInput
from memtui.retrieval.near import CLOSE
from memtui.search.filters import Filters
from memtui.search.finder import Hit, near_hit, search_among
from memtui.search.query import Word, WordPiece, Words
from memtui.store.episodes import EpisodeRow
from memtui.store.scope import Scope
from memtui.store.team_shares import Membership
from memtui.team.episode_rows import mark
from memtui.team.incoming import Arrival, unpack
from memtui.team.notes import searchable
from memtui.team.server import Server
from memtui.text.sanitize import one_line
from memtui.text.terms import is_cjk
from memtui.trajectories.rows import LazySteps, episode_from
from memtui.trajectories.types import Episode

if TYPE_CHECKING:
    from memtui.meaning.space import Sense

_TRIES = 2  # candidates for each hit that is wanted
_READ_AT_ONCE = 20
_MOST_BY_MEANING = 12
# Of a query that nothing matches whole, the words whose combinations are tried.
_COMBINED = 8
_FILTERS = "%(since)s, %(until)s, %(agent)s, %(outcome)s, %(files)s::text[]"
_RECORDS = """
SELECT s.project, s.author, s.origin, s.name, s.header, e.record
FROM unnest(%s::text[], %s::text[], %s::text[], %s::int[])
    WITH ORDINALITY AS f (project, author, id, place, at),
LATERAL (SELECT * FROM memtui.sessions WHERE (project, author, id) = (f.project, f.author, f.id) OFFSET 0) s,
LATERAL (
    SELECT record FROM memtui.episodes
    WHERE (project, author, session, place) = (f.project, f.author, f.id, f.place) OFFSET 0
) e
WHERE s.erased IS NULL ORDER BY f.at
"""


class ServerSearch:
    """A hit's `project` is its remote."""

    def __init__(self, server: Server, scope: Scope, joined: Membership, filters: Filters) -> None:
        self._server, self._joined, self._filters = server, joined, filters.placed(scope)
        since, until = filters.times()
        patterns = self._filters.patterns(scope.project.key) if filters.file else ()
        self._values = {
            "since": since,
            "until": until,
            "agent": filters.agent or None,
            "outcome": filters.outcome or None,
            "files": ["%" + re.sub(r"[\\%_]", r"\\\g<0>", pattern) + "%" for pattern in patterns] or None,
        }
        names = [pattern.rstrip("/").rpartition("/")[2] for pattern in patterns]
        self._marks = [
            " | ".join(f"'{mark(name)}'" for name in some)
            for some in (names, [filters.agent])
            if some and all(map(str.strip, some))
        ]
        self._has_every_word = True

    def can_go_by_meaning(self) -> bool:
        return bool(self._server.row("SELECT to_regproc('memtui.nearest') IS NOT NULL AS can").can)

    def search(self, query: str, limit: int, meaning: tuple[int, Sense] | None = None) -> list[Hit]:
        """Hits with every word, then those near in `meaning`, a model's sense of it, then those with some."""
        with_notes = query.strip() and not self._filters.episodes_only
        notes = searchable(self._server, query, self._filters) if with_notes else []
        by_words = search_among(
            query, limit, lambda words, needed: self._matching(words, needed, limit), notes
        )
        if meaning is None or (self._has_every_word and len(by_words) == limit):
            return by_words
        known = {(hit.project, hit.id): hit for hit in by_words}
        found = dict(known) if self._has_every_word else {}
        for hit in self._near(*meaning):
            found.setdefault((hit.project, hit.id), known.get((hit.project, hit.id), hit))
        return list((found | known).values())[:limit]

    def _matching(
        self, words: Sequence[Word], needed: int, limit: int
    ) -> Iterator[tuple[Episode, LazySteps]]:
        self._has_every_word = needed == len(words)
        wanted = [" & ".join(map(_piece, word.pieces)) for word in words]
        wanted = wanted if self._has_every_word else wanted[:_COMBINED]
        seen: set[object] = set()
        for count in sorted({needed, max(len(wanted) - 1, needed)}, reverse=True):
            query = " | ".join(" & ".join(some) for some in combinations(wanted, count))
            query = " & ".join(f"({part})" for part in (query, *self._marks) if part)
            rows = self._server.rows(
                "SELECT project, author, session, place"
                f" FROM memtui.search(%(query)s::tsquery, %(most)s, {_FILTERS})",
                self._values | {"query": query or None, "most": limit * _TRIES},
            )
            yield from self._read([row for row in rows if row not in seen])
            seen.update(rows)

    def _near(self, model: int, sense: Sense) -> Iterator[Hit]:
        sql = f"SELECT * FROM memtui.nearest(%(model)s, %(target)s::real[], {_MOST_BY_MEANING}, {_FILTERS})"
        rows = [
            row
            for target in sense.vectors
            for row in self._server.rows(sql, self._values | {"model": model, "target": target})
            # The cosine with a vector of zeros is NaN.
            if row.score >= CLOSE
        ]
        nearest = dict.fromkeys(row[:4] for row in sorted(rows, key=lambda row: -row.score))
        for episode, steps in self._read(list(nearest)[:_MOST_BY_MEANING]):
            yield near_hit(episode, steps, Words([]))

    def _read(self, places: Sequence[Any]) -> Iterator[tuple[Episode, LazySteps]]:
        for start in range(0, len(places), _READ_AT_ONCE):
            columns = [*map(list, zip(*places[start : start + _READ_AT_ONCE], strict=True))]
            for row in self._server.rows(_RECORDS, columns):
                with suppress(BadInput):  # a sync names what is damaged
                    yield self._episode(row)

    def _episode(self, row: Any) -> tuple[Episode, LazySteps]:
        own = row.author == self._joined.role
        arrival = Arrival(row.author, row.origin, row.name, [row.header, row.record], own)
        label, _, (stored, *_) = unpack(arrival, one_line(row.project))
        # Under the id that it has on this machine.
        id = one_line(row.name) if own and row.origin == self._joined.origin else label.id
        fields: dict[str, Any] = {**label._asdict(), **stored._asdict(), "trajectory": 0, "trajectory_id": id}
        found = EpisodeRow(**{name: fields[name] for name in EpisodeRow._fields if name in fields})
        return episode_from(found), LazySteps(stored.data)


def _piece(piece: WordPiece) -> str:
    """A tsquery for what `WordPiece.found_in` accepts. Terms hold no quotes, so they cannot end a lexeme."""
    parts = [f"'{part}'" for part in piece.parts]
    # A long run of Korean or Chinese still matches when one of its pairs differs.
    needed = len(parts) - (is_cjk(piece.text) and 2 < len(parts) <= _COMBINED)
    ways = [" & ".join(some) for some in combinations(parts, needed) if some]
    ways += [f"'{term}'" for term in piece.alone]
    ways += [f"'{piece.text}':*"] * (piece.prefix or piece.is_letter)
    return f"({' | '.join(ways)})"
