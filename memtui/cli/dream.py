"""`memtui dream`, `diary` and `schedule`."""

from __future__ import annotations

import click

from memtui.cli.common import command, json_option, open_memory, sync_with_team
from memtui.cli.meaning import embed
from memtui.cli.output import say, say_json, tell, warn
from memtui.dream import schedule as cron
from memtui.dream.diary import describe
from memtui.dream.dreamer import alone
from memtui.errors import BadInput, MemtuiError, explain
from memtui.memory import Memory
from memtui.queue import follow_up
from memtui.text.dates import as_day


@command("dream", "memtui dream", "memtui dream --date 2031-05-04", "memtui --all dream")
@click.option("--date", "day", metavar="YYYY-MM-DD", help="Dream as of this day, leaving out later work.")
@json_option
def dream(day: str | None, as_json: bool) -> None:
    """Sync, then look for lessons that keep coming back."""
    as_of, memory = None if day is None else as_day(day), open_memory()
    entries, failure = [], 0
    with alone(memory.scope, "nightly"):
        _sync(memory)
        for one in memory.each():
            try:
                entries.append(one.dream(as_of))
            except (MemtuiError, OSError) as error:
                if not memory.everything:
                    raise
                # One broken project must not cost the others their night.
                warn(f"{one.project.key}: {explain(error)}")
                failure = error.exit_code if isinstance(error, MemtuiError) else 1
    if as_json:
        say_json(entries if memory.everything else entries[0])
    for entry in entries:
        if not as_json:
            say((f"== {entry.project}\n" if memory.everything else "") + describe(entry))
        for notice in entry.notices if as_json else ():
            warn(notice)
    if any(entry.auto_approved for entry in entries):
        tell("`memtui history` lists what was approved unattended, and `memtui undo` takes it back.")
    if any(entry.proposed > entry.auto_approved for entry in entries) and not as_json:
        tell(f"`memtui {'--all ' * memory.everything}queue` shows the proposals.")
    click.get_current_context().exit(failure)


@command("diary", "memtui diary", "memtui diary --limit 1", "memtui --all diary --json")
@click.option("--limit", type=click.IntRange(1, 10**6), help="Only the latest entries of each project.")
@json_option
def diary(limit: int | None, as_json: bool) -> None:
    """Show what past dreams found, and whether rules worked."""
    memory = open_memory()
    diaries = [(one.project.key, one.diary.entries(limit), one.follow_up.rules()) for one in memory.each()]
    if as_json:
        say_json(
            [
                entry._asdict() | {"rules": [] if at else rules}
                for _, entries, rules in diaries
                for at, entry in enumerate(entries)
            ]
        )
        return
    for project, entries, rules in diaries:
        for text in [follow_up.describe(rules)] * bool(rules) + [*map(describe, entries)]:
            say((f"== {project}\n" if memory.everything else "") + text + "\n")
    if not any(entries for _, entries, _ in diaries):
        tell("The diary is empty. `memtui dream` writes the first entry.")


def _sync(memory: Memory) -> None:
    """Sync before a dream. A failure is only a warning: the dream uses what is already imported."""
    try:
        if notice := memory.importer.first_run_notice():
            tell(notice)
        for problem in memory.sync().problems:
            warn(str(problem))
        embed(memory)
        memory.curator.judge_unknown()
    except MemtuiError as error:
        warn(f"dreaming on what is synced so far: {error}")
    sync_with_team(memory)


@command("schedule", "memtui schedule", "memtui schedule --install --at 04:30", "memtui schedule --remove")
@click.option("--install", is_flag=True, help="Add the line to your crontab, keeping the others.")
@click.option("--remove", is_flag=True, help="Take the line out of your crontab.")
@click.option("--at", default=cron.DEFAULT_TIME, show_default=True, metavar="HH:MM", help="The local time.")
@json_option
def schedule(install: bool, remove: bool, at: str, as_json: bool) -> None:
    """Print the cron line for a nightly dream, or install it."""
    if install and remove:
        raise BadInput("give --install or --remove, not both")
    memory = open_memory()
    line, changed = cron.cron_line(memory.locations, at), False
    if install or remove:
        memory.require_writable()
        changed = cron.install(memory.locations, at) if install else cron.remove()
    if as_json:
        say_json({"line": line, "installed": cron.installed() is not None, "changed": changed})
    elif remove:
        say("Removed the nightly dream from your crontab." if changed else "No nightly dream was scheduled.")
    elif install:
        say(f"{'Added to' if changed else 'Already in'} your crontab:\n{line}")
        tell("`memtui schedule --remove` takes it out.")
    else:
        say(line)
        tell("Nothing was changed. `memtui schedule --install` puts this line in your crontab.")
