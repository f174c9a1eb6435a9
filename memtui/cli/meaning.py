"""`memtui meaning`, and the embedding that follows a sync."""

from __future__ import annotations

import click

from memtui.agents import settings_edit
from memtui.cli.common import command, json_option, open_memory, tell_if_words_alone
from memtui.cli.output import progress_bar, say, say_json, tell
from memtui.config import absolute
from memtui.errors import BadInput, Busy
from memtui.meaning.model import names_a_folder
from memtui.memory import Memory
from memtui.text.sanitize import counted


@command(
    "meaning",
    "memtui meaning",
    "memtui meaning on",
    "memtui meaning on --model ~/models/multilingual-minilm",
    "memtui meaning off",
)
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
@click.option("--model", metavar="NAME", help="A name on Hugging Face, or a folder.")
@json_option
def meaning(switch: str | None, model: str | None, as_json: bool) -> None:
    """Turn matching by meaning on or off, or show its state.

    `on` downloads the model if need be, and embeds this project's history. `off` erases the vectors.
    """
    if model is not None and (switch != "on" or not model.strip()):
        raise BadInput("--model takes a name or a folder, and goes with `on`")
    memory = open_memory()
    if switch:
        memory.require_writable()
        _switch(memory, switch == "on", model)
    status = memory.meaning.status()
    if as_json:
        say_json(status)
    elif not status.enabled:
        say("Matching by meaning is off. `memtui meaning on` turns it on.")
    elif status.problem:
        say(memory.meaning.notice())
    else:
        say(f"Matching by meaning is on, with {status.model}.")
        say(f"{counted(status.embedded, 'episode')} embedded, and {status.waiting:,} for the next sync.")


def _switch(memory: Memory, on: bool, model: str | None) -> None:
    if model and (names_a_folder(model) or absolute(model).is_dir()):
        model = str(absolute(model))
    wanted = memory.settings.meaning._replace(enabled=on, model=model or memory.settings.meaning.model)
    if on:
        files = memory.meaning.files_of(wanted.model)
        if files.needs_download():
            tell(f"Downloading {files.repository} from Hugging Face into {files.folder}.")
        files.prepare()
    if (plan := settings_edit.plan(memory, memory.settings._replace(meaning=wanted))).edits:
        memory.history.apply(plan)
    memory.reread_settings()
    if on:
        embed(memory)
    else:
        memory.meaning.erase()


def embed(memory: Memory) -> None:
    """Embed what is new, with a progress bar. Ctrl+C keeps what was done."""
    try:
        with progress_bar("Embedding") as progress:
            memory.meaning.update(progress)
    except Busy:
        tell("Another memtui is embedding; the next sync does what it leaves.")
    tell_if_words_alone(memory)
