"""What every command shares: the global options, `--json`, and examples in its help."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import click

from memtui.cli.output import tell, warn
from memtui.errors import MemtuiError, NotFound
from memtui.i18n import language
from memtui.memory import Memory
from memtui.store import team_shares

Decorated = TypeVar("Decorated", bound=Callable[..., Any])
INTERRUPTED = 130


class Options:
    """The global options, which may come before or after the command."""

    dir: str | None = None
    all: bool = False
    read_only: bool = False

    def open(self) -> Memory:
        return Memory(self.dir, all=self.all, read_only=self.read_only)


class Command(click.Command):
    def __init__(self, *args: Any, examples: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.examples = examples

    def get_help(self, ctx: click.Context) -> str:
        if language() == "en":
            return super().get_help(ctx)
        from memtui.cli.translated_help import TranslatingFormatter

        formatter = TranslatingFormatter(width=ctx.terminal_width, max_width=ctx.max_content_width)
        self.format_help(ctx, formatter)
        return formatter.getvalue().rstrip("\n")

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            for example in self.examples:
                formatter.write(f"  {example}\n")


def global_options(*, hidden: bool) -> Callable[[Decorated], Decorated]:
    def keep(ctx: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            setattr(ctx.find_root().ensure_object(Options), str(option.name), value)

    def decorate(function: Decorated) -> Decorated:
        shared: dict[str, Any] = {"callback": keep, "expose_value": False, "hidden": hidden}
        for option in (
            click.option("--read-only", is_flag=True, help="Turn all writing off.", **shared),
            click.option("--all", is_flag=True, help="Read every project, not only this one.", **shared),
            click.option(
                "--dir",
                type=click.Path(readable=False),
                help="A memory folder, an OpenClaw workspace or any folder of notes.",
                **shared,
            ),
        ):
            function = option(function)
        return function

    return decorate


def command(name: str, *examples: str, **settings: Any) -> Callable[[Callable[..., Any]], click.Command]:
    """Declare a command, with examples for its help."""

    def decorate(function: Callable[..., Any]) -> click.Command:
        declare = click.command(name, cls=Command, examples=examples, **settings)
        return declare(global_options(hidden=True)(function))

    return decorate


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def confirmed(question: str) -> bool:
    sys.stderr.write(f"{question} [y/N] ")
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def sync_with_team(memory: Memory) -> None:
    """If this home has joined one. The command goes on whatever becomes of it."""
    if team_shares.membership(memory.scope.db):
        from memtui.cli.team import sync_too

        sync_too(memory)


def options() -> Options:
    return click.get_current_context().find_root().ensure_object(Options)


def open_memory() -> Memory:
    """The memory that the global options name, closed when the command ends."""
    context = click.get_current_context()
    memory = context.with_resource(options().open())
    context.call_on_close(memory.keep_copy)
    for message in (*memory.config_problems, *memory.losses(), *memory.recover()):
        warn(str(message))
    return memory


def tell_if_words_alone(memory: Memory) -> None:
    """Say once that matching by meaning is turned on and cannot be used."""
    if memory.settings.meaning.enabled and (notice := memory.meaning.notice()):
        tell(notice)


def first_with(memory: Memory, look_up: Callable[[Memory], object]) -> Memory:
    """With --all, return the first project in which `look_up` succeeds; otherwise return `memory`."""
    for each in memory.each() if memory.everything else ():
        with suppress(MemtuiError):
            look_up(each)
            return each
    return memory


def widened_to_find(memory: Memory, id: str) -> Memory:
    """Return `memory`, or every project's if this project has no trajectory `id`."""
    try:
        memory.trajectories.trajectory(id)
    except NotFound:
        return memory.widened()
    return memory
