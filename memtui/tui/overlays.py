"""What opens over any pane: help, history, the palette, problems, projects and set-up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.text import Text
from textual.binding import Binding, BindingType

from memtui.dream import schedule
from memtui.errors import Problem
from memtui.i18n import localized, tr, trn
from memtui.memory import Memory
from memtui.text.dates import local_minute
from memtui.tui.context import PANE_TITLES, AppContext, PaneName
from memtui.tui.drawing import words
from memtui.tui.jobs import CHANGES
from memtui.tui.keys import key_name
from memtui.tui.panes.pane import Pane
from memtui.tui.views import blocks as b
from memtui.tui.widgets.dialogs import Pick, View, confirm, options
from memtui.tui.widgets.rows import MOVES, Row
from memtui.tui.widgets.viewer import TextBlock

CHANGES_SHOWN = 200
PaletteEntry = tuple[PaneName | None, Binding]  # with no pane, the action is the main screen's


async def show_help(context: AppContext, pane: Pane, everywhere: Iterable[BindingType]) -> None:
    blocks = [
        b.paragraph(tr(pane.ABOUT)),
        *b.section(tr("In {pane}", pane=tr(PANE_TITLES[pane.NAME]))),
        *_keys(pane.actions()),
        *b.section(tr("Everywhere")),
        *_keys(everywhere),
        *b.section(tr("Moving")),
        *_keys(MOVES),
        _key_line("tab", tr("Go to the next part of the pane")),
        _key_line("enter", tr("Open what the cursor is on")),
        b.BLANK,
        b.paragraph(
            tr("The mouse works too, and so do letter keys while the Korean two-set keyboard is on."), "muted"
        ),
    ]
    await View(tr("Help"), blocks, closed_by="q,question_mark,f1").ask(context.app)


def _keys(bindings: Iterable[BindingType]) -> list[TextBlock]:
    return [_key_line(key_name(one.key), tr(one.tooltip)) for one in bindings if isinstance(one, Binding)]


def _key_line(keys: str, effect: str) -> TextBlock:
    return TextBlock(words(effect), lead=Text.assemble((f"{keys:>13}  ", "key")))


async def show_notice(context: AppContext) -> None:
    notice = await context.jobs.run(CHANGES, lambda: context.memory.importer.notice())
    await View(tr("Your data"), b.verbatim(localized(notice))).ask(context.app)


async def show_history(context: AppContext) -> None:
    memory = context.memory
    found = await context.jobs.run(
        CHANGES, lambda: [(one, c) for one in memory.each() for c in one.history.list(CHANGES_SHOWN)]
    )
    if not found:
        context.say(tr("No change has been made here yet."))
        return
    rows = options(
        ((one, c), localized(c.summary), b.dotted([tr("undone") * (c.state != "done"), local_minute(c.time)]))
        for one, c in sorted(found, key=lambda pair: -pair[1].time)
    )
    while picked := await Pick(tr("History"), rows).ask(context.app):
        one, change = picked
        diff = await context.jobs.run(CHANGES, getattr, change, "diff")
        choices = [("u", tr("undo this change"))] if change.state == "done" and not memory.read_only else []
        blocks = b.diff(diff) or [b.paragraph(tr("It touched no file."))]
        if await View(localized(change.summary), blocks, choices).ask(context.app):
            await context.jobs.run(CHANGES, one.history.undo, change.id)
            context.say(tr("Undone: {summary}.", summary=localized(change.summary)))
            context.reload()
            return


async def pick_command(context: AppContext, commands: Iterable[PaletteEntry]) -> PaletteEntry | None:
    rows = options(
        ((pane, one), (f"{tr(PANE_TITLES[pane])}: " if pane else "") + tr(one.tooltip), key_name(one.key))
        for pane, one in commands
    )
    return await Pick(tr("Commands"), rows).ask(context.app)


async def show_problems(context: AppContext, problems: Sequence[Problem]) -> None:
    closing = tr("Everything else was loaded.") if problems else tr("Every file was read without a problem.")
    blocks = [
        *(b.warning(localized(problem)) for problem in problems),
        b.BLANK,
        b.paragraph(closing, "muted"),
    ]
    await View(tr("Problems"), blocks).ask(context.app)


async def pick_project(context: AppContext) -> Memory | None:
    return await Pick(tr("Projects"), await context.jobs.run("projects", _project_rows, context.memory)).ask(
        context.app
    )


def _project_rows(memory: Memory) -> list[Row]:
    everything = memory.widened()
    each = everything.each()
    choices = [(one, f"{one.project.name}  {one.project.key}", _counts(one)) for one in each]
    return options([*choices, (everything, tr("All projects"), trn(len(each), "project"))])


def _counts(memory: Memory) -> str:
    notes, waiting = len(memory.notes.list()), memory.queue.count()
    logs = trn(memory.trajectories.count(), "trajectory", "trajectories")
    return b.dotted([waiting and tr("{n} waiting", n=waiting), trn(notes, "note"), logs])


async def show_connect(context: AppContext) -> None:
    """Connect a client, after showing the diff of its settings."""
    from memtui.agents import install  # kept out of the first screen
    from memtui.agents.clients import NAMES
    from memtui.tui.views.notes import plan_blocks

    memory = context.memory
    choices = options(
        (client, name, tr("adds the hook and the MCP server")) for client, name in NAMES.items()
    )
    if not (client := await Pick(tr("Give payloads to"), choices).ask(context.app)):
        return
    plan = await context.jobs.run(CHANGES, install.plan, memory, client)
    if not plan.edits:
        context.say(
            tr(
                "{name} is connected already. `memtui uninstall {client}` disconnects it.",
                name=NAMES[client],
                client=client,
            )
        )
    elif await confirm(context.app, f"{localized(plan.summary)}?", plan_blocks(plan), tr("connect")):
        await context.change(memory.project.key, lambda own: install.apply(own, plan))


async def show_schedule(context: AppContext) -> None:
    """Add the nightly dream to the user's crontab, or take it out."""
    locations = context.memory.locations
    wanted = await context.jobs.run(CHANGES, schedule.cron_line, locations)
    if line := await context.jobs.run(CHANGES, schedule.installed):
        if await confirm(
            context.app, tr("Remove this line from your crontab?"), b.diff(f"-{line}"), tr("remove")
        ):
            await context.jobs.run(CHANGES, schedule.remove)
            context.say(tr("Nightly dreams are off. Press O to schedule them again."))
    elif await confirm(context.app, tr("Add this line to your crontab?"), b.diff(f"+{wanted}"), tr("add")):
        await context.jobs.run(CHANGES, schedule.install, locations)
        context.say(tr("Every project now dreams at {time}. Press O to stop it.", time=schedule.DEFAULT_TIME))
