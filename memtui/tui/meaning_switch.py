"""Turn matching by meaning on or off."""

from __future__ import annotations

from memtui.agents import settings_edit
from memtui.i18n import tr, trn
from memtui.tui.context import AppContext
from memtui.tui.jobs import CHANGES
from memtui.tui.views import blocks as b
from memtui.tui.widgets.dialogs import confirm


async def switch_meaning(context: AppContext) -> bool:
    """Returns whether it was turned on, after which a sync embeds the history."""
    memory, run = context.memory, context.jobs.run
    await run(CHANGES, memory.reread_settings)
    meaning = memory.meaning
    status = await run("meaning", meaning.status)
    on = not status.enabled or bool(status.problem)
    if not on:
        told = [
            tr("{episodes} are embedded. Their vectors are erased.", episodes=trn(status.embedded, "episode"))
        ]
    else:
        await run("meaning", meaning.files.require_extra)
        told = [
            tr("Search, payloads, lint and dreams also find other wordings, in Korean and English."),
            tr(
                "{episodes} will be embedded on this machine, in the background.",
                episodes=trn(status.waiting, "episode"),
            ),
        ]
        if await run("meaning", meaning.files.needs_download):
            told.append(
                tr(
                    "First {model} is downloaded from Hugging Face. The default is 480 MB.",
                    model=status.model,
                )
            )
    title, verb = (
        (tr("Match by meaning too?"), tr("turn on")) if on else (tr("Match by words alone?"), tr("turn off"))
    )
    if not await confirm(context.app, title, [*map(b.paragraph, told)], verb):
        return False
    context.jobs.release_keys()
    if on:
        context.say(tr("Getting the model ready…"))
        await run("meaning", meaning.files.prepare, quietly=True)
    wanted = memory.settings._replace(meaning=memory.settings.meaning._replace(enabled=on))
    if (plan := await run(CHANGES, settings_edit.plan, memory, wanted)).edits:
        await context.change(memory.project.key, lambda own: own.history.apply(plan))
    await run(CHANGES, memory.reread_settings)
    if not on:
        await run(CHANGES, meaning.erase)
    return on
