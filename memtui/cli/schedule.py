"""`schedule`: the nightly dream."""

from __future__ import annotations

import click

from memtui.cli.common import command, json_option, open_memory
from memtui.cli.output import say, say_json, tell
from memtui.dream import schedule as cron
from memtui.errors import BadInput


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
