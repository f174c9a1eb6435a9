"""Approved rules, and whether they worked."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from memtui.dream.types import fingerprint
from memtui.i18n import localized, tr, trn
from memtui.queue.follow_up import ApprovedRule, describe
from memtui.tui.context import Place
from memtui.tui.drawing import cell
from memtui.tui.views import blocks as b
from memtui.tui.views.markdown import inline
from memtui.tui.widgets.rows import Row
from memtui.tui.widgets.viewer import TextBlock


def rule_row(rule: ApprovedRule) -> Row:
    return Row((rule.project, _id(rule)), rule, _rule, rule.text)


def _id(rule: ApprovedRule) -> str:
    return f"rule {rule.approved} {fingerprint(rule.text)}"  # not shown


def _rule(rule: ApprovedRule) -> tuple[Text, Text]:
    symbol = ("! ", "bold warn") if rule.since else ("· ", "muted")
    counts = cell(f"{rule.before:,} → {rule.since:,}", "warn" if rule.since else "muted")
    return Text.assemble(symbol, cell(rule.text)), counts


def rule_page(rule: ApprovedRule) -> b.DetailPage:
    since = (
        tr("{times}, last on {day}", times=trn(rule.since, "time"), day=rule.last)
        if rule.since
        else tr("it has not come up")
    )
    blocks = [
        TextBlock(inline(rule.text, "bold")),
        b.BLANK,
        b.field(tr("Approved"), str(rule.approved)),
        b.field(tr("Before"), trn(rule.before, "time")),
        b.field(tr("Since"), since),
    ]
    if note := rule.note:
        place = Place("notes", rule.project, note.id, note.line)
        blocks.append(b.field(tr("Written"), f"{note.file}:{note.line}", place))
    blocks.append(
        b.field(tr("Loaded"), f"{tr('yes') if rule.loaded else tr('no')}: {localized(rule.loading)}")
    )
    if rule.since:
        advice = (
            tr("The agent loads this rule and it still comes up. Reword it, or enforce it with a check.")
            if rule.loaded
            else tr("This rule still comes up. Put it in a rules file that the agent loads.")
        )
        blocks += [b.BLANK, b.warning(advice)]
    return b.DetailPage(tr("Approved rule"), blocks, "", describe([rule]))


def still_coming_up(rules: Sequence[ApprovedRule]) -> list[TextBlock]:
    """A warning for each rule that came up after its approval."""
    blocks = [
        b.warning(
            tr(
                "{rule} Came up {times} since its approval; {loading}.",
                rule=rule.text,
                times=trn(rule.since, "time"),
                loading=localized(rule.loading),
            ),
            Place("diary", rule.project, _id(rule)),
        )
        for rule in rules
        if rule.since
    ]
    return [*blocks, b.BLANK] if blocks else []
