"""The queue of one project: what waits for the human, and every decision that they can take."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import date, timedelta

from memtui.dream import records
from memtui.dream.scoring import near_misses
from memtui.dream.types import Lesson, Preview, Proposal, Target, Theme, fingerprint, teammates_in
from memtui.errors import BadInput, Busy, Conflict, MemtuiError, NotFound
from memtui.notes.diff import text_diff
from memtui.notes.history import History
from memtui.notes.notebook import Notebook
from memtui.notes.plan import Change, Plan
from memtui.notes.team import TeamNotes, checked
from memtui.queue import approval
from memtui.queue.approval import Reach
from memtui.queue.audience import Audience
from memtui.queue.elsewhere import OtherProjects
from memtui.queue.proposing import lesson_text, proposed_theme
from memtui.queue.status import CurrentFiles, StatusResolver
from memtui.queue.teammates import with_decisions
from memtui.store import dreams as rows
from memtui.store import team_decisions
from memtui.store.dreams import Decision, Kind
from memtui.store.locks import lock
from memtui.store.scope import Scope
from memtui.store.team_decisions import TeamDecision
from memtui.text.sanitize import counted, one_line
from memtui.text.secrets import redact
from memtui.text.sentences import sentences
from memtui.trajectories.library import Library
from memtui.trajectories.types import Episode, Step

Proposals = list[Proposal]
Texts = str | Mapping[str, str] | None  # the text for one proposal, or texts by whole id

LONGEST_SNOOZE = 3_650
MOST_AGENT_PROPOSALS = 100


class Queue:
    """Wherever an id is taken, a unique start of it will do. Every decision is one change, for `undo`."""

    def __init__(
        self, scope: Scope, notebook: Notebook, history: History, library: Library, team_notes: TeamNotes
    ) -> None:
        self._team_notes = team_notes
        self._scope, self._notebook, self._history, self._library = scope, notebook, history, library
        self._others = OtherProjects(scope)
        self.project = scope.project.key

    def list(self) -> Proposals:
        """What waits, the best first and what was said once last, with its evidence where it is now."""
        current = self._files()
        return self._annotated(_located(proposal, current) for proposal in self._waiting(current))

    def waiting(self) -> Proposals:
        """As `list`, but quicker: it does not look for moved evidence, or at other projects."""
        return self._waiting(self._files())

    def count(self) -> int:
        return len(self.waiting())

    def checkouts(self) -> builtins.list[str]:
        """The keys of the checkouts that share this project's history."""
        return self._scope.checkouts_of(self.project)

    def decided(self) -> set[str]:
        """The fingerprints of the lessons that were approved or snoozed here."""
        made = rows.decisions(self._scope.db, self.project)
        return {decision.fingerprint for decision in made if decision.kind in ("approve", "snooze")}

    def held(self, limit: int | None = None) -> Proposals:
        """The themes that missed a gate, or were resolved or contradicted later; the nearest misses first."""
        return self._annotated(near_misses(self.proposals())[:limit])

    def snoozed(self) -> Proposals:
        return [proposal for proposal in self.proposals() if proposal.status == "snoozed"]

    def get(self, id: str) -> Proposal:
        """Any theme, whatever its status."""
        return _located(self._named([id])[0], self._files())

    def matching(self, id: str) -> builtins.list[str]:
        """The ids that `id` could mean."""
        return _matching(id, [proposal.id for proposal in self._proposals(self._files(), ids=[id])])

    def proposals(self, themes: Iterable[Theme] | None = None) -> Proposals:
        """Every theme with its status: those of the last dream, or `themes`."""
        return self._proposals(self._files(), themes)

    def team_decisions(self) -> builtins.list[TeamDecision]:
        """Every member's that the server had at the last sync, newest first."""
        return team_decisions.listed(self._scope.db, self._team_notes.remote)

    def default_target(self) -> Target:
        return self._audience().best_target()

    def reach(self, proposals: Iterable[Proposal]) -> builtins.list[Reach]:
        """For each, who would see the change if it were approved as it is."""
        audience = self._audience()
        default = audience.best_target()
        files = [one.note.file if one.note and one.action != "promote" else default for one in proposals]
        found = {file: approval.reach(self._scope, audience, file) for file in set(files)}
        return [found[file] for file in files]

    def _audience(self) -> Audience:
        return Audience(self._scope, self._library)

    def preview(self, id: str, text: str | None = None, target: str | None = None) -> Preview:
        """What `approve` would do with the same arguments."""
        proposal, current = self._named([id])[0], self._files()
        chosen = approval.target_named(target) if target else None
        text = proposal.text if text is None else lesson_text(text)
        (located,) = self._annotated([_located(proposal, current)])
        audience = self._audience()
        plan, file = approval.plan_approval(
            self._scope, self._notebook, self._library, audience, located, text, chosen, None
        )
        if chosen == "team":
            self._team_notes.require_shared()
            text = checked(text)
        return Preview(
            proposal=located,
            text=text,
            target=approval.target_of(self._scope, file),
            file=file,
            diff=text_diff(file, None, text) if chosen == "team" else plan.diff,
            budget=approval.budget_effect(plan),
            overflows=plan.overflows,
            warnings=plan.warnings,
            evidence=current.locate(proposal.evidence),
            **approval.reach(self._scope, audience, file)._asdict(),
        )

    def plan(self, ids: Sequence[str], text: Texts = None, target: str | None = None) -> Plan:
        """The edits of `approve`, for a front end that warns before it writes."""
        return self._plan(self._open(ids), text, target)

    def approve(self, ids: Sequence[str], text: Texts = None, target: str | None = None) -> Change:
        """All or nothing. A held theme is promoted early, and a rejected one after all."""
        with self._locked(), self._user_rules_locked(target):
            proposals = self._open(ids)
            plan, texts = self._plan(proposals, text, target), _texts(proposals, text)
            made = [
                decision
                for one in proposals
                for decision in _decisions(one, "approve", _approval_detail(one, texts[one.id]))
            ]
            to_team = self._team_notes.creating(texts.values()) if approval.is_team(target) else None
            return self._apply(plan, made, to_team)

    def approve_unattended(self) -> tuple[Proposals, builtins.list[str]]:
        """Promote what passed the gates. Returns those, and why any other was left for the human."""
        approved, left = [], []
        undone = rows.taken_back(self._scope.db, self._scope.project.key)
        for proposal in self._waiting(self._files()):
            if proposal.action != "promote" or proposal.by != "dream" or proposal.said_once:
                continue
            if teammates_in(proposal.evidence):
                continue  # nobody else's words become a rule unless this human has read them
            if any(lesson.fingerprint in undone for lesson in proposal.evidence):
                continue  # the human undid this once, so it is theirs to decide
            try:
                if self.plan([proposal.id]).overflows:
                    raise Conflict("it would not fit in the index")
                if (target := self.default_target()) != "note" and self._audience().hidden_by(target):
                    raise Conflict(f"a new {target} would stop an agent loading another file")
                self.approve([proposal.id])
                approved.append(proposal)
            except (MemtuiError, OSError) as error:
                left.append(f"{proposal.id} was not approved unattended: {error}")
        return approved, left

    def reject(self, ids: Sequence[str], reason: str = "") -> Change:
        with self._locked():
            proposals, reason = self._open(ids, "rejected"), one_line(redact(reason), 400)
            made = [decision for one in proposals for decision in _decisions(one, "reject", reason)]
            return self._apply(Plan(_summary("Reject", proposals) + (reason and f": {reason}")), made)

    def snooze(self, ids: Sequence[str], days: int) -> Change:
        """Hide them for `days`. Zero days wakes them."""
        if not 0 <= days <= LONGEST_SNOOZE:
            raise BadInput(f"a snooze lasts 0 to {LONGEST_SNOOZE:,} days, not {days}")
        with self._locked():
            proposals, until = self._open(ids, "rejected"), date.today() + timedelta(days)
            made = [decision for one in proposals for decision in _decisions(one, "snooze", str(until))]
            return self._apply(Plan(f"{_summary('Snooze', proposals)} until {until}"), made)

    def merge(self, ids: Sequence[str]) -> Change:
        """Make one theme of several. It keeps the first one's id and wording."""
        with self._locked():
            proposals = self._open(ids, "rejected")
            if len(proposals) < 2 or any(proposal.action == "prune" for proposal in proposals):
                raise BadInput("a merge takes two or more themes, and no prune")
            made = [decision for one in proposals for decision in _decisions(one, "merge", "")]
            return self._apply(Plan(_summary("Merge", proposals)), made)

    def drop_evidence(self, id: str, evidence: Lesson | str) -> Change:
        """Take a lesson, or the one with that `Lesson.id`, out of a theme for good."""
        with self._locked():
            proposal, wanted = self._open([id])[0], evidence if isinstance(evidence, str) else evidence.id
            lesson = next((lesson for lesson in proposal.evidence if lesson.id == wanted), None)
            if lesson is None:
                raise NotFound(f"proposal {proposal.id} has no evidence {wanted!r}")
            if not any(other.marked and other.id != wanted for other in proposal.evidence):
                raise BadInput(f"nothing else marks {proposal.id} as a lesson; reject it instead")
            made = Decision("drop", lesson.fingerprint, "", lesson.id.partition("@")[2], lesson.trajectory)
            return self._apply(
                Plan(f"Drop {lesson.source}:{lesson.line} from proposal {proposal.id}"), [made]
            )

    def propose(
        self, text: str, *, by: str, episode: Episode | str | None = None, step: Step | int | None = None
    ) -> Proposal:
        """Queue a lesson, past the gates. Its status tells if it was decided before, or is in a note."""
        scope = self._scope
        with self._locked():
            theme = proposed_theme(scope, self._notebook, self._library, text, by, episode, step)
            waiting = [one.id for one in self._waiting(self._files()) if one.by not in ("dream", "human")]
            if theme.by != "human" and theme.id not in waiting and len(waiting) >= MOST_AGENT_PROPOSALS:
                raise Busy(
                    f"{len(waiting)} proposals from agents are waiting; the human must review some first"
                )
            rows.put_themes(scope.db, scope.project.key, [records.stored_theme(theme)], dreamt=False)
            scope.remember_project()
            return next(iter(self.proposals([theme])), None) or self.get(theme.id)

    def _files(self) -> CurrentFiles:
        return CurrentFiles(self._scope, self._notebook, self._team_notes)

    def _annotated(self, proposals: Iterable[Proposal]) -> Proposals:
        """With how many other projects have each, and what teammates decided."""
        return with_decisions(self._others.counted(proposals), self.team_decisions())

    def _locked(self) -> AbstractContextManager[None]:
        """Lock the queue, so that two front ends cannot both approve one proposal."""
        scope = self._scope
        scope.db.require_writable()
        return lock(scope.locations.home, f"queue {scope.project.key}", scope.db.patience)

    def _user_rules_locked(self, target: str | None) -> AbstractContextManager[None]:
        """Every project writes to the user's rules files, so a project's own lock is not enough."""
        scope = self._scope
        shared = approval.is_user_level(scope, target)
        return lock(scope.locations.home, "user rules", scope.db.patience) if shared else nullcontext()

    def _proposals(
        self,
        current: CurrentFiles,
        themes: Iterable[Theme] | None = None,
        min_recalls: int = 0,
        ids: Sequence[str] | None = None,
    ) -> Proposals:
        """`min_recalls` and `ids` spare loading themes that are not wanted. A merge may involve any."""
        scope, key = self._scope, self._scope.project.key
        decisions = rows.decisions(scope.db, key)
        if any(decision.kind == "merge" for decision in decisions):
            min_recalls, ids = 0, None
        if themes is None:
            stored = rows.themes(scope.db, key, min_recalls)
            wanted = stored if ids is None else {known for id in ids for known in _matching(id, stored)}
            themes = (records.theme_from(stored[id]) for id in wanted)
        return StatusResolver(decisions, scope.settings.dream, key, current).proposals(themes)

    def _waiting(self, current: CurrentFiles) -> Proposals:
        possible = self._proposals(current, min_recalls=self._scope.settings.dream.min_recalls)
        return [proposal for proposal in possible if proposal.status == "waiting"]

    def _named(self, ids: Sequence[str]) -> Proposals:
        ids = [ids] if isinstance(ids, str) else ids
        every = {proposal.id: proposal for proposal in self._proposals(self._files(), ids=ids)}
        found = {}
        for id in ids:
            meant = _matching(id, every)
            if not meant:
                raise NotFound(f"no proposal has the id {one_line(id, 80)!r}; `memtui queue` lists them")
            if len(meant) > 1:
                raise BadInput(f"{id!r} fits {counted(len(meant), 'proposal')}: {', '.join(meant[:5])}")
            found[meant[0]] = every[meant[0]]
        if not found:
            raise BadInput("no proposal was named")
        return [*found.values()]

    def _open(self, ids: Sequence[str], *closed: str) -> Proposals:
        proposals = self._named(ids)
        for proposal in proposals:
            outdated = proposal.status == "known" and proposal.action == "prune"
            if outdated or proposal.status in ("approved", *closed):
                raise Conflict(f"proposal {proposal.id} is no longer open: {proposal.reason}")
        return proposals

    def _plan(self, proposals: Proposals, text: Texts, target: str | None) -> Plan:
        texts = _texts(proposals, text)
        chosen, plan, files = approval.target_named(target) if target else None, None, {}
        current, audience = self._files(), self._audience()
        for proposal in (_located(one, current) for one in proposals):
            plan, files[proposal.id] = approval.plan_approval(
                self._scope,
                self._notebook,
                self._library,
                audience,
                proposal,
                texts[proposal.id],
                chosen,
                plan,
            )
        done = ", ".join(dict.fromkeys(f"{one.action} {files[one.id]}" for one in proposals))
        return (plan or Plan(""))._replace(summary=f"{_summary('Approve', proposals)}: {one_line(done, 200)}")

    def _apply(
        self, plan: Plan, made: Sequence[Decision], also: Callable[[int], None] | None = None
    ) -> Change:
        def record(change: int) -> None:
            rows.decide(self._scope.db, self._scope.project.key, change, made)
            if also:
                also(change)

        return self._history.apply(plan, record)


def _matching(id: str, ids: Iterable[str]) -> list[str]:
    start = id.strip().lower()
    return [known for known in ids if start and known.startswith(start)]


def _summary(verb: str, proposals: Proposals) -> str:
    """A line for the history. It has ids and no wording, because it outlives a forgotten trajectory."""
    if len(proposals) > 4:
        return f"{verb} {counted(len(proposals), 'proposal')}"
    return f"{verb} proposal{'s' * (len(proposals) > 1)} {', '.join(one.id for one in proposals)}"


def _decisions(proposal: Proposal, kind: Kind, detail: str) -> list[Decision]:
    lessons = {lesson.fingerprint: lesson for lesson in proposal.evidence if lesson.marked}
    is_personal = proposal.action != "promote" or proposal.overrules
    shareable = 0 if is_personal else sum(bool(lesson.trajectory) for lesson in lessons.values())
    return [
        Decision(
            kind,
            lesson.fingerprint,
            "" if lesson.kind == "note" else lesson.text,
            detail,
            lesson.trajectory,
            proposal=proposal.id,
            shareable=shareable,
        )
        for lesson in lessons.values()
    ]


def _texts(proposals: Proposals, text: Texts) -> dict[str, str]:
    """What approving writes for each proposal, by id."""
    given = dict.fromkeys((one.id for one in proposals), text) if isinstance(text, str) else text or {}
    several = isinstance(text, str) and len(proposals) > 1
    if several or any(one.action == "prune" and one.id in given for one in proposals):
        raise BadInput("a new text goes with one proposal, and not with a prune")
    return {one.id: lesson_text(given[one.id]) if one.id in given else one.text for one in proposals}


def _approval_detail(proposal: Proposal, text: str) -> str:
    """The last day of its evidence, and the fingerprint of the first sentence written."""
    first = sentences(text)[0]
    return f"{proposal.evidence[-1].day} {fingerprint(first)}"


def _located(proposal: Proposal, current: CurrentFiles) -> Proposal:
    locations = current.locate(proposal.evidence)
    gone = [f"{one.lesson.source}:{one.line}" for one in locations if one.presence == "gone"]
    reason = proposal.reason + (f"; evidence is gone from {', '.join(gone)}" if gone else "")
    return proposal._replace(evidence=tuple(one.lesson for one in locations), reason=reason)
