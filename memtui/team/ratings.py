"""Sync ratings of shared episodes and team notes. One says which source, when and whether it helped."""

from __future__ import annotations

from typing import Any

from memtui.store import team_citing, team_ratings
from memtui.store.team_notes import PREFIX
from memtui.store.team_ratings import Rating
from memtui.team.citing import CitingFeed, Outbound
from memtui.team.link import Link


class RatingFeed(CitingFeed):
    """`source` is a team note's id, or an episode's place in the first session cited.

    The session that received the payload is cited too, so that its rating goes if it is kept private.
    """

    noun = "rating"
    TABLE, LOCAL = "ratings", "team_ratings"
    COLUMNS = ("source", "helpful", "time")

    def outbound(self, me: str) -> list[Outbound]:
        return [
            Outbound(
                tuple(team_citing.shared_name(self._db, key, me) for key in (trajectory, given_in) if key),
                {"source": id.rpartition(":")[2] if trajectory else id, "helpful": helpful, "time": time},
            )
            for id, helpful, time, trajectory, given_in in team_ratings.own(self._db, self._keys)
        ]

    def store(self, link: Link, author: str, row: Any, cited: list[tuple[int, str] | None]) -> bool:
        if (row.origin, row.author) == (link.origin, link.me):
            return False
        if row.source.startswith(PREFIX):
            rating = Rating(row.source, row.helpful, row.time, None)
        elif cited and (session := cited[0]):
            rating = Rating(f"{session[1]}:{row.source}", row.helpful, row.time, session[0])
        else:
            return False
        team_ratings.add(self._db, link.remote, author, row.id, rating)
        return True
