"""REM: cluster lessons into themes, and recognise each theme from one dream to the next.

This is star clustering: a theme is one wording and those that repeat it, as `repeats.py` decides.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from heapq import heapify, heappop, heappush, nlargest
from itertools import islice, product
from statistics import fmean

from memtui.dream import repeats, scoring
from memtui.dream.concepts import SAME, SURE, Shortlist, Similarity
from memtui.dream.types import Lesson, Theme, fingerprint
from memtui.dream.wording import as_rule, fitness, is_request, is_typed, wordings
from memtui.language import cues, korean
from memtui.text.similarity import ClosePairs

Pair = tuple[str, str]

_LIKELY = 0.55  # the chance at which a wording joins a centre
_LINKED = 0.4  # the mean chance at which two groups merge
_LINKED_BY_NAME = 0.2  # the same, if both keep using one phrase
_SAME_WORDING = 0.65  # the similarity of two groups' wordings at which they merge
_BORDERLINE = 0.2
_RETOLD = 0.42  # the mean similarity at which a line of a log joins a group
_LASTING = 0.5  # a typed clause with this chance was very likely meant as a lesson
_SAME_MEANING, _CHANCE_BY_MEANING = 0.62, 0.7  # a cosine, and the chance that it gives a pair
_SEARCHED = 24  # members whose neighbours are tried
_COMPARED = 5  # members of a large group that are sampled
_FLAGGED = ("label", "heading", "correction")
_TEMPLATE_DAYS = 5

_ID_LENGTH = 6


def find_themes(
    lessons: Sequence[Lesson], similarity: Similarity, close_pairs: ClosePairs | None = None
) -> list[Theme]:
    """Themes without ids, each with at least one marked lesson. `close_pairs` adds matching by meaning."""
    return _Clusterer(lessons, similarity).themes(close_pairs)


def same_advice(similarity: Similarity, one: str, other: str) -> bool:
    return similarity.between(one, other) >= SAME and not repeats.differs(one, other)


class _Clusterer:
    """Clusters wordings, each of which is all the lessons with one fingerprint, named by its position."""

    def __init__(self, lessons: Sequence[Lesson], similarity: Similarity) -> None:
        said: dict[tuple[str, bool], list[Lesson]] = defaultdict(list)
        for lesson in sorted(lessons, key=_order):
            said[lesson.fingerprint, lesson.mark == "resolved"].append(lesson)
        self._said = [same for same in said.values() if not _is_template(same)]
        self._first = [next((one for one in same if one.marked), same[0]) for same in self._said]
        self._texts = [lesson.text for lesson in self._first]
        self._similarity = similarity
        shortlist = Shortlist(self._texts)
        self._near = {
            at: shortlist.of(lesson.text, at) for at, lesson in enumerate(self._first) if lesson.marked
        }
        self._add_lasting_neighbours()
        self._same_meaning: dict[int, set[int]] = defaultdict(set)
        self._chances: dict[tuple[int, int], float] = {}

    def _add_lasting_neighbours(self) -> None:
        """Search the likely preferences by themselves too, or the many tasks would crowd them out."""
        likely = [at for at in self._near if (self._first[at].lasting or 0) >= repeats.PROMISING]
        likely = self._likely = [at for at in likely if is_typed(self._first[at])]
        shortlist = Shortlist([self._texts[at] for at in likely])
        for position, at in enumerate(likely):
            found = (likely[other] for other in shortlist.of(self._texts[at], position))
            self._near[at] = list(dict.fromkeys([*self._near[at], *found]))

    def _add_rewordings(self, close_pairs: ClosePairs) -> None:
        """Link the likely preferences that mean the same, unless their words say that they differ.

        Korean ones are left out: the model takes those on different subjects for the same.
        """
        likely = [at for at in self._likely if not korean.is_mostly(self._texts[at])]
        rules = [as_rule(self._first[at]) for at in likely]
        for one, other in close_pairs(rules, _SAME_MEANING):
            if not repeats.differs(rules[one], rules[other]):
                for a, b in ((likely[one], likely[other]), (likely[other], likely[one])):
                    self._same_meaning[a].add(b)
                    self._near[a] = list(dict.fromkeys([*self._near[a], b]))

    def themes(self, close_pairs: ClosePairs | None) -> list[Theme]:
        if close_pairs:
            self._add_rewordings(close_pairs)
        groups = self._stars(set(range(len(self._said))))
        strays = {member for group in groups for member in self._strays(group)}
        groups = [[member for member in group if member not in strays] for group in groups]
        return [self._theme(group) for group in sorted(self._joined(groups + self._stars(strays)), key=min)]

    def _stars(self, free: set[int]) -> list[list[int]]:
        """Take groups out of `free`, each with its centre first, until no marked wording is left."""
        groups: list[list[int]] = []
        home: dict[int, list[int]] = {}
        # Lazy greedy selection: a centre's worth only falls as others take its members.
        centres = [(-self._worth(self._around(at, free)), at) for at in self._near if at in free]
        heapify(centres)
        while centres:
            _, centre = heappop(centres)
            if centre not in free:
                continue
            group = self._around(centre, free)
            if centres and (now := (-self._worth(group), centre)) > centres[0]:
                heappush(centres, now)
                continue
            free.difference_update(group)
            near = sorted(self._near[centre], key=lambda other: -self._alike(centre, other))
            if host := self._host(group, (home[other] for other in near if other in home)):
                host += group
            else:
                groups.append(group)
            home.update(dict.fromkeys(group, host or group))
        return groups

    def _joined(self, groups: list[list[int]]) -> list[list[int]]:
        """Merge the groups of typed clauses that would be proposed in nearly the same words."""
        typed = [group for group in groups if len(group) > 1 and is_typed(self._first[group[0]])]
        texts = list(map(self._wording, typed))
        shortlist = Shortlist(texts)
        for at, (group, text) in enumerate(zip(typed, texts, strict=True)):
            for other in shortlist.of(text, at):
                alike = other < at and self._similarity.between(text, texts[other]) >= _SAME_WORDING
                if alike and typed[other] and not repeats.differs(text, texts[other]):
                    typed[other] += group
                    group.clear()
        return list(filter(None, groups))

    def _wording(self, group: list[int]) -> str:
        return wordings([lesson for member in group for lesson in self._said[member]])[0]

    def _strays(self, group: list[int]) -> list[int]:
        """Typed clauses that repeat the centre only in words that the theme's wording leaves out."""
        if len(group) < 3 or not all(is_typed(self._first[member]) for member in group):
            return []
        rule = self._wording(group)
        strays = [at for at in group if not repeats.supports(self._similarity, self._first[at], rule)]
        supporting = set(group).difference(strays)
        strays = [at for at in strays if supporting.isdisjoint(self._same_meaning[at])]
        return strays if any(member in self._near for member in set(group).difference(strays)) else []

    def _pair(self, a: int, b: int) -> Pair:
        return self._texts[min(a, b)], self._texts[max(a, b)]

    def _alike(self, a: int, b: int) -> float:
        return self._similarity.between(self._texts[a], self._texts[b])

    def _around(self, centre: int, free: set[int]) -> list[int]:
        """The centre, then the free wordings that repeat it. They are looked for near each one found."""
        group, tried = [centre], {centre}
        for member in islice(group, _SEARCHED):
            for other in self._near.get(member, ()):
                if other in free and other not in tried:
                    tried.add(other)
                    if self._chance(centre, other) >= _LIKELY and not self._splits(other, group):
                        group.append(other)
        return group

    def _splits(self, other: int, group: list[int]) -> bool:
        """Whether it contradicts an early member. A vague centre can resemble both sides."""
        return any(repeats.contradicts(*self._pair(other, member)) for member in group[1:_COMPARED])

    def _worth(self, group: list[int]) -> float:
        """A good centre is closely repeated on many days, and reads as a rule."""
        closest: dict[date | str, float] = {}
        for member in group:
            close = self._chance(group[0], member) ** 2 if member != group[0] else 1.0
            for lesson in self._said[member]:
                closest[lesson.occasion] = max(close, closest.get(lesson.occasion, 0))
        return 3 * math.log(math.fsum(closest.values())) + fitness(as_rule(self._first[group[0]]))

    def _chance(self, centre: int, other: int) -> float:
        if (known := self._chances.get((centre, other))) is None:
            known = repeats.chance(self._similarity, self._first[centre], self._first[other])
            if other in self._same_meaning[centre]:
                known = max(known, _CHANCE_BY_MEANING)
            self._chances[centre, other] = known
        return known

    def _host(self, group: list[int], earlier: Iterable[list[int]]) -> list[int] | None:
        """The first of the earlier groups that this one would only say again, by average linkage."""
        own = self._sample(group)
        for host in {one[0]: one for one in earlier}.values():
            if len(host) < 2 or not self._linked(own, self._sample(host)):
                continue
            if not repeats.differs(*self._pair(own[0], host[0])) and not self._splits(own[0], host):
                return host
        return None

    def _sample(self, group: list[int]) -> list[int]:
        """The centre, and the marked wordings that were said most often."""
        marked = [member for member in group[1:] if member in self._near]
        return [group[0], *nlargest(_COMPARED - 1, marked, key=lambda member: len(self._said[member]))]

    def _linked(self, own: list[int], theirs: list[int]) -> bool:
        if any(is_typed(self._first[member]) for member in (*own, *theirs)):
            least = _LIKELY
            if len(own) > 1:
                least = _LINKED_BY_NAME if self._share_a_name(own, theirs) else _LINKED
            return fmean(self._chance(a, b) for a, b in product(theirs, own)) >= least
        alike = fmean(self._alike(member, own[0]) for member in theirs)
        agreeing = fmean(self._chance(member, own[0]) for member in theirs)
        return agreeing * 2 >= 1 or alike >= (_BORDERLINE if agreeing else _RETOLD)

    def _share_a_name(self, own: list[int], theirs: list[int]) -> bool:
        """Whether both are mostly requests, and keep using one phrase."""
        asking = (fmean(is_request(as_rule(self._first[at])) for at in one) > 0.5 for one in (own, theirs))
        return all(asking) and not self._phrases(own).isdisjoint(self._phrases(theirs))

    def _phrases(self, sample: list[int]) -> set[tuple[str, str]]:
        """The phrases that most of them have."""
        found = Counter(phrase for member in sample for phrase in repeats.phrases(self._texts[member]))
        return {phrase for phrase, count in found.items() if count * 2 > len(sample)}

    def _theme(self, group: list[int]) -> Theme:
        lessons = sorted((lesson for at in group for lesson in self._said[at]), key=_order)
        hold = self._hold_reason([at for at in group if at in self._near], lessons)
        best, *others = wordings(lessons)
        topic = ((scoring.TOPIC, scoring.topic_share(lessons, self._similarity)),) if len(lessons) > 1 else ()
        return Theme("", tuple(lessons), wording=best, wordings=tuple(others), hold=hold, features=topic)

    def _hold_reason(self, group: list[int], lessons: list[Lesson]) -> str:
        """Why the theme is held, if a later line resolves or contradicts it; otherwise empty."""
        last = max(filter(_still_holds, lessons), key=_order)
        is_rule = any(cues.ADVICE.search(lesson.text) for lesson in lessons if lesson.marked)
        # A repair ends a problem or a stopgap. A rule outlives it.
        passing = not is_rule or any(
            cues.TEMPORARY.search(one.text) or cues.OUTAGE.search(one.text) for one in lessons
        )
        # A typed request is not ended by a remark that something works now.
        least = SURE if all(map(is_typed, lessons)) else SAME
        # A teammate can take back only what teammates alone have said.
        is_users = not all(lesson.author for lesson in lessons)
        for member in group:
            for other in self._near[member]:
                said = (one for one in reversed(self._said[other]) if not (is_users and one.author))
                if (later := next(said, None)) is None or _order(later) <= _order(last) or other in group:
                    continue
                place = f"on {later.day}" + (f" ({later.source}:{later.line})" if later.kind == "log" else "")
                over = later.mark == "resolved" or (
                    later.mark == "fixed" and passing and later.day > last.day
                )
                overlap = self._similarity.overlap(self._texts[member], later.text) if over else 0
                if overlap >= least and self._alike(member, other):
                    return f"marked resolved {place}"
                if (
                    _is_sure(later)
                    and self._alike(member, other) >= SURE
                    and self._opposes(later.text, group)
                ):
                    return f"contradicted {place}"
        return ""

    def _opposes(self, text: str, group: list[int]) -> bool:
        """Whether `text` contradicts at least a third of the group's sampled members."""
        members = [self._texts[member] for member in group[:_COMPARED]]
        return sum(repeats.contradicts(member, text) for member in members) * 3 >= len(members)


def _is_template(same: list[Lesson]) -> bool:
    """Whether the identical line appears on so many days that it is boilerplate."""
    days = len({(lesson.day, lesson.author) for lesson in same})
    if any(lesson.kind == "episode" or lesson.mark == "request" for lesson in same):
        # People do type the same request word for word, but a document's fixed lines are a tool's.
        return days > 1 and all(lesson.pasted for lesson in same)
    marks = {lesson.mark for lesson in same}
    if marks <= {"plain", "fixed", "insight", "account"}:
        return days >= 3
    if "correction" in marks or days < _TEMPLATE_DAYS * (2 if "label" in marks else 1):
        return False
    return marks.isdisjoint(_FLAGGED) or not cues.states_something(same[0].text)


def _still_holds(lesson: Lesson) -> bool:
    """Whether it shows that the theme still applied: it is marked, or tells of trouble or a stopgap."""
    return lesson.marked or (
        lesson.mark == "plain"
        and bool(cues.TROUBLE.search(lesson.text) or cues.TEMPORARY.search(lesson.text))
    )


def _is_sure(lesson: Lesson) -> bool:
    """Whether it was very likely meant as a lesson."""
    if is_typed(lesson):
        return (lesson.lasting or 0) >= _LASTING
    return lesson.marked and lesson.mark != "insight"


def _order(lesson: Lesson) -> tuple[object, ...]:
    return lesson.day, lesson.source, lesson.line, lesson.mark == "resolved"


def with_ids(themes: Sequence[Theme], before: Sequence[Theme], project: str) -> list[Theme]:
    """Give each theme the id that its oldest lesson had before, or a new one that no other project uses."""
    had = {
        lesson.fingerprint: theme.id
        for theme in before
        if theme.by == "dream"
        for lesson in theme.lessons
        if lesson.marked
    }
    taken = {theme.id for theme in before if theme.by != "dream"}
    keys = [[lesson.fingerprint for lesson in theme.lessons if lesson.marked] for theme in themes]
    ids = []
    for own in keys:
        ids.append(next((had[key] for key in own if key in had and had[key] not in taken), ""))
        taken.add(ids[-1])
    for at, own in enumerate(keys):
        ids[at] = ids[at] or new_id(project, own[0], taken)
        taken.add(ids[at])
    return [theme._replace(id=id) for theme, id in zip(themes, ids, strict=True)]


def new_id(project: str, key: str, taken: set[str]) -> str:
    digest = fingerprint(project, key)
    while digest[:_ID_LENGTH] in taken:
        digest = fingerprint(digest)
    return digest[:_ID_LENGTH]
