"""Pane 4: proposals to approve or reject, one key each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

from textual.binding import BindingType

from memtui.dream.types import TARGETS, Lesson, Proposal
from memtui.errors import BadInput, MemtuiError, explain
from memtui.i18n import later, localized, tr
from memtui.memory import Memory
from memtui.notes.plan import Change, Plan
from memtui.notes.review import Revision
from memtui.queue.approval import is_user_level
from memtui.queue.checkouts import without_repeats
from memtui.queue.phrases import SAID_ONCE
from memtui.queue.queue import Queue, Texts
from memtui.store.team_decisions import TeamDecision
from memtui.tui.context import AppContext, Place
from memtui.tui.editors import Editor, until_saved
from memtui.tui.jobs import CHANGES, flow
from memtui.tui.keys import key
from memtui.tui.panes.listing import group
from memtui.tui.panes.note_edits import NoteEdits
from memtui.tui.panes.reviewing import ReviewingPane, stop_row, unreviewed
from memtui.tui.panes.rewording import model_wording
from memtui.tui.views import blocks as b
from memtui.tui.views.dreams import closed_page, preview_page, proposal_row
from memtui.tui.views.notes import plan_blocks, revision_page
from memtui.tui.views.team_notes import decision_page, decision_row
from memtui.tui.widgets.dialogs import Ask, Pick, View, confirm, options
from memtui.tui.widgets.rows import Row, heading
from memtui.tui.widgets.viewer import TextBlock

NEAR_MISSES = 25
TEAM_DECISIONS = 100
SNOOZES = [
    (1, later("until tomorrow")),
    (7, later("for a week")),
    (30, later("for a month")),
    (0, later("wake it now")),
]
_OPEN = ("waiting", "held", "snoozed")


class IndexOverflow(MemtuiError):
    """Approving would push the index past what the agent loads."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(tr("the index would overflow"))
        self.plan = plan


class QueuePane(ReviewingPane):
    NAME = "queue"
    ABOUT = later(
        "Lessons that came back on several days wait here. Nothing is written until you approve it."
    )
    NEEDS_NO_ROW = ("dream",)
    WRITES = (
        "approve",
        "reject",
        "explain",
        "keep",
        "revert",
        "edit",
        "snooze",
        "merge",
        "drop",
        "dream",
        "ask_model",
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("a", "approve", "approve", "Approve the proposal, or promote a near miss early", show=True),
        key("r", "reject", "reject", "Reject the proposal", show=True),
        key("a", "keep", "keep", "Keep the agent's change", show=True),
        key("r", "revert", "revert", "Revert the agent's change", show=True),
        key("e", "edit", "edit", "Edit the wording, then approve", show=True),
        key("v", "reword", "wording", "Take the next wording", show=True),
        key("c", "ask_model", "model", "Ask the model for a wording, shown beside this one", show=True),
        key("d", "drop", "drop evidence", "Drop the evidence under the cursor", show=True),
        key("m", "merge", "merge", "Merge the marked themes into one", show=True),
        key("w", "snooze", "snooze", "Snooze the proposal", show=True),
        key("t", "target", "target", "Choose the target: a note, a rules file or the team", show=True),
        key("space", "mark", "mark", "Mark the row, to act on several", show=True),
        key("n", "dream", "dream now", "Dream now", show=True),
        key("R", "explain", "reject, with a reason", "Reject the proposal with a reason"),
    ]

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.targets: dict[str, str] = {}
        self.wordings: dict[str, str] = {}  # by id, where the user took another than the first
        self.offered: dict[str, tuple[tuple[Lesson, ...], str]] = {}  # the model's, with their evidence
        self.visited: Place | None = None  # from the diary, and perhaps decided long ago

    def gather(self, memory: Memory) -> list[Row]:
        each, named = memory.each(), memory.everything
        queues = [one.queue for one in each]

        def groups(title: str, found: list[list[Proposal]], wanted: Callable[[Proposal], bool]) -> list[Row]:
            rows = ([proposal_row(one) for one in proposals if wanted(one)] for proposals in found)
            return [
                row
                for one, own in zip(each, rows, strict=True)
                for row in group(title, own, one, named=named)
            ]

        listed = without_repeats(queues, Queue.list)
        waiting = groups(tr("Waiting"), listed, lambda proposal: not proposal.said_once)
        waiting += groups(localized(SAID_ONCE), listed, lambda proposal: proposal.said_once)
        changed = [row for one in each for row in unreviewed(one, named=named)]
        held = groups(tr("Near misses"), without_repeats(queues, lambda queue: queue.held(NEAR_MISSES)), bool)
        held += groups(tr("Snoozed"), without_repeats(queues, Queue.snoozed), bool)
        for one in each:
            made = [decision_row(one.project.key, row) for row in one.queue.team_decisions()[:TEAM_DECISIONS]]
            held += group(tr("The team's decisions"), made, one, named=named)
        if not waiting and not changed and held:
            waiting = [
                stop_row(tr("✓ Nothing is waiting"), b.DetailPage(tr("Queue"), self.when_empty(memory)))
            ]
        rows = waiting + changed + held
        if (place := self.visited) and all(row.key != place[1:3] for row in rows):
            queue = memory.at(place.project).queue
            if queue.matching(place.id):
                rows += [heading(tr("From the diary")), proposal_row(queue.get(place.id))]
        return rows

    def show_rows(self, rows: Sequence[Row], *, from_top: bool = False) -> None:
        super().show_rows([*map(self._reworded, rows)], from_top=from_top)

    def _reworded(self, row: Row) -> Row:
        if not isinstance(row.item, Proposal):
            return row
        return proposal_row(row.item, self._wording(row.item))

    def _wording(self, proposal: Proposal) -> str | None:
        """The wording that the user took, unless a dream or `forget` has removed it since."""
        taken = self.wordings.get(proposal.id)
        return taken if taken in self._choices(proposal)[1:] else None

    def _choices(self, proposal: Proposal) -> tuple[str, ...]:
        """Its own wordings, and the model's for as long as the evidence stays the same."""
        evidence, text = self.offered.get(proposal.id, ((), ""))
        return tuple(dict.fromkeys([*proposal.choices, *[text] * (evidence == proposal.evidence)]))

    def go(self, place: Place) -> None:
        self.visited = place
        super().go(place)

    def describe(self, memory: Memory, item: Any) -> b.DetailPage:
        if isinstance(item, Revision):
            return revision_page(memory.project.key, item)
        if isinstance(item, TeamDecision):
            return decision_page(item)
        if item.status not in _OPEN:
            return closed_page(item, "")
        try:
            return preview_page(memory.queue.preview(item.id, self._wording(item), self.targets.get(item.id)))
        except MemtuiError as error:
            return closed_page(item, localized(explain(error)))

    def when_empty(self, memory: Memory) -> list[TextBlock]:
        gates = memory.settings.dream
        return b.advice(
            tr("Nothing is waiting."),
            tr(
                "A lesson is proposed once it has come back on {min_days} days, in {min_contexts} contexts. "
                "Those that fell short are listed as near misses, and a promotes one early.",
                min_days=gates.min_days,
                min_contexts=gates.min_contexts,
            ),
            ("n", tr("dream now")),
            ("5", tr("read the diary")),
        )

    def applies(self, action: str) -> bool:
        chosen = self.chosen(Proposal)
        open_ones = chosen if all(proposal.status in _OPEN for proposal in chosen) else []
        if action in ("approve", "reject", "explain", "snooze"):
            return bool(open_ones)
        if action == "target":
            return bool(open_ones) and all(proposal.action == "promote" for proposal in open_ones)
        if action == "reword":
            return len(open_ones) == 1 and len(self._choices(open_ones[0])) > 1
        if action == "ask_model":
            return len(open_ones) == 1 and open_ones[0].action != "prune"
        if action == "merge":
            return len(open_ones) > 1 and len(self.by_project()) == 1
        if action == "edit":
            changes = [revision for revision in self.chosen(Revision) if revision.kind != "deleted"]
            editable = changes + [one for one in open_ones if one.action != "prune"]
            return len(editable) == len(self.list.chosen()) == 1
        if action == "drop":
            return bool(open_ones) and self.focused is self.viewer and self._evidence() is not None
        return super().applies(action)

    def takes_one_key(self, item: Any) -> bool:
        return isinstance(item, Proposal | Revision)

    def _evidence(self) -> Any:
        proposal = self.list.item
        at = self.viewer.position if self.viewer.target and self.page_is_current else 0
        return (
            proposal.evidence[at - 1]
            if isinstance(proposal, Proposal) and 0 < at <= len(proposal.evidence)
            else None
        )

    @flow
    async def action_approve(self) -> None:
        await self._approve(self.list.chosen(), None)

    async def _approve(self, rows: list[Row], text: str | None) -> bool:
        """Approve the rows' proposals. Returns False if the user cancelled."""
        if len(targets := {self.targets.get(row.item.id) for row in rows}) > 1:
            raise BadInput(
                tr("the marked proposals have different targets; press t to give them the same one")
            )
        target = targets.pop()
        taken = {row.item.id: wording for row in rows if (wording := self._wording(row.item))}
        texts = taken if text is None else text
        early = [row.item for row in rows if row.item.status != "waiting"]
        if early and text is None:
            blocks = [
                block
                for one in early
                for block in (
                    b.paragraph(taken.get(one.id, one.text), "bold"),
                    b.warning(localized(one.reason)),
                )
            ]
            if not await confirm(
                self.app, tr("This has not passed the gates. Approve it now?"), blocks, tr("approve")
            ):
                return False
        if not await self._agreed_for_every_project(rows, texts, target):
            return False

        def approve(memory: Memory, proposals: list[Proposal], *, anyway: bool = False) -> Change:
            ids = [proposal.id for proposal in proposals]
            if not anyway and (plan := memory.queue.plan(ids, texts, target)).overflows:
                raise IndexOverflow(plan)
            return memory.queue.approve(ids, texts, target)

        try:
            await self.decide(approve, rows, typed=text is not None)
        except IndexOverflow as overflow:
            choices = [("p", tr("prune notes first"))] * (text is None) + [("y", tr("approve anyway"))]
            choice = await View(tr("The index would overflow"), plan_blocks(overflow.plan), choices).ask(
                self.app
            )
            if choice == "p":
                await self.context.show_pane("notes")
                self.context.say(tr("Mark notes with space and prune them with d, then approve again."))
            elif choice == "y":
                await self.decide(partial(approve, anyway=True), rows)
            return choice == "y"
        return True

    async def _agreed_for_every_project(self, rows: list[Row], texts: Texts, target: str | None) -> bool:
        """A user-level rule reaches beyond this project, so its diff is shown and asked about."""
        memory, groups = self.memory, self.by_project(rows)
        if not is_user_level(memory.scope, target):
            return True

        def plans() -> list[Plan]:
            return [memory.at(key).queue.plan(_ids(ones), texts, target) for key, ones in groups.items()]

        blocks = [block for plan in await self.jobs.run(CHANGES, plans) for block in plan_blocks(plan)]
        return await confirm(self.app, tr("Make this a rule for every project?"), blocks, tr("approve"))

    def action_reword(self) -> None:
        (proposal,) = self.chosen(Proposal)
        choices = self._choices(proposal)
        at = choices.index(self._wording(proposal) or choices[0])
        self._take(proposal, choices[(at + 1) % len(choices)])

    @flow
    async def action_ask_model(self) -> None:
        (proposal,) = self.chosen(Proposal)
        if text := await model_wording(self.context, proposal, self._wording(proposal) or proposal.text):
            self.offered[proposal.id] = proposal.evidence, text
            self._take(proposal, text)
            self.context.say(tr("Nothing is written yet: a approves this wording, and v goes back."))

    def _take(self, proposal: Proposal, wording: str) -> None:
        self.wordings[proposal.id] = wording
        self.list.show([*map(self._reworded, self.list.rows)])
        self.load_page()

    @flow
    async def action_edit(self) -> None:
        rows = self.list.chosen()
        item = rows[0].item
        if isinstance(item, Revision):
            await NoteEdits(self.context, rows[0].key[0]).edit(item.file, outside=True)
            return
        editor = partial(Editor, tr("Edit the wording; saving approves it"), short=True)
        if text := await editor(self._wording(item) or item.text).ask(self.app):
            await until_saved(self.context, text, partial(self._approve, rows), partial(editor, unsaved=True))

    @flow
    async def action_reject(self) -> None:
        await self.decide(lambda memory, proposals: memory.queue.reject(_ids(proposals)))

    @flow
    async def action_explain(self) -> None:
        rows = self.list.chosen()

        async def reject(reason: str) -> None:
            await self.decide(lambda memory, ones: memory.queue.reject(_ids(ones), reason), rows, typed=True)

        ask = partial(Ask, tr("Why reject it?"))
        await until_saved(self.context, await ask().ask(self.app), reject, ask)

    @flow
    async def action_snooze(self) -> None:
        rows = self.list.chosen()
        if (
            days := await Pick(tr("Snooze"), options((days, tr(label), "") for days, label in SNOOZES)).ask(
                self.app
            )
        ) is not None:
            await self.decide(lambda memory, proposals: memory.queue.snooze(_ids(proposals), days), rows)

    @flow
    async def action_merge(self) -> None:
        await self.decide(lambda memory, proposals: memory.queue.merge(_ids(proposals)))
        self.expect_rows()

    @flow
    async def action_drop(self) -> None:
        proposal, lesson = self.list.item, self._evidence()
        await self.context.change(
            proposal.project, lambda memory: memory.queue.drop_evidence(proposal.id, lesson)
        )

    @flow
    async def action_target(self) -> None:
        proposals, memory = self.chosen(Proposal), self.memory

        def choices() -> list[Row]:
            queue = memory.at(proposals[0].project).queue
            found = []
            for target in TARGETS:
                with suppress(MemtuiError):
                    found.append(
                        (target, target, localized(queue.preview(proposals[0].id, target=target).loaded_by))
                    )
            return options(found)

        if target := await Pick(tr("Approve to"), await self.jobs.run(CHANGES, choices)).ask(self.app):
            self.targets |= dict.fromkeys(_ids(proposals), target)
            self.load_page()

    @flow
    async def action_dream(self) -> None:
        await self.dream_now()


def _ids(proposals: list[Proposal]) -> list[str]:
    return [proposal.id for proposal in proposals]
