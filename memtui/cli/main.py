"""The `memtui` command: the table of commands, error handling, and opening the app."""

from __future__ import annotations

import io
import os
import sys
from importlib import import_module

import click

from memtui import __version__
from memtui.cli.common import INTERRUPTED, Command, command, global_options, open_memory
from memtui.cli.output import say, tell, warn, without_passwords
from memtui.errors import BadInput, MemtuiError, explain
from memtui.i18n import localized

# The headings of --help, and the commands under each.
SECTIONS = {
    "Review": "demo today sessions resume search queue reword approve reject",
    "Notes": "notes review lint prune merge split history undo",
    "Trajectories": "sync trajectories show export mark projects forget",
    "Team": "team",
    "Backups": "backup restore",
    "Curator": "curate brief fix rate eval train meaning",
    "Dreams": "dream diary schedule",
    "Agents": "install uninstall hook mcp run doctor",
    "Shell": "completion",
}
# The commands in each module. A module is imported only when one of its commands runs.
_COMMANDS = {
    "agents": "install uninstall hook mcp run doctor",
    "backup": "backup restore",
    "brief": "brief",
    "desk": "today sessions resume",
    "dream": "dream diary schedule",
    "fix": "fix",
    "learning": "rate eval train",
    "main": "demo completion",
    "meaning": "meaning",
    "note_edits": "prune merge split review",
    "notes": "notes lint history undo",
    "query": "curate",
    "queue": "queue reword approve reject",
    "search": "search",
    "sync": "sync projects forget",
    "team": "team",
    "trajectories": "trajectories show export mark",
}
MODULES = {name: module for module, names in _COMMANDS.items() for name in names.split()}
BROKEN_PIPE = 141


class CommandTable(Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return " ".join(SECTIONS.values()).split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        members = vars(import_module(f"memtui.cli.{MODULES[cmd_name]}")).values()
        return next(m for m in members if isinstance(m, click.Command) and m.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = get_close_matches(args[0], MODULES, n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            ctx.fail(localized(f"No such command {args[0]!r}.{hint}"))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names.split()]
            with formatter.section(heading):
                formatter.write_dl([(f"{n:12}", c.get_short_help_str(64)) for n, c in commands if c])


@click.group(
    "memtui",
    cls=CommandTable,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    examples=["memtui", "memtui demo", "memtui --all curate 'fix the flaky upload test' --preview"],
)
@global_options(hidden=False)
@click.version_option(__version__, prog_name="memtui", message="%(prog)s %(version)s")
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Inspect and curate a coding agent's memory. With no command, open the app on this project.

    Exit codes: 0 done, 1 failed or found something, 2 bad input, 3 refused to overwrite, 4 busy.
    """
    if ctx.invoked_subcommand is None:
        _open_app()


def run(args: list[str] | None = None) -> None:
    """Run one command and exit. Whatever goes wrong ends as one line on stderr."""
    try:
        sys.exit(_invoke(args))
    except BrokenPipeError:
        # Python flushes stdout again on the way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE)
    except click.ClickException as error:
        error.show(usage := io.StringIO())
        sys.stderr.write(without_passwords(usage.getvalue()))
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        warn("interrupted")
        sys.exit(INTERRUPTED)
    except Exception as error:
        if os.environ.get("MEMTUI_DEBUG"):
            raise
        expected = isinstance(error, MemtuiError | OSError)
        warn(explain(error) + ("" if expected else " (a bug; MEMTUI_DEBUG=1 shows where)"))
        sys.exit(error.exit_code if isinstance(error, MemtuiError) else 1)


def _invoke(args: list[str] | None) -> int:
    code = cli.main(args, prog_name="memtui", standalone_mode=False)
    sys.stdout.flush()
    return code if isinstance(code, int) else 0


def _open_app() -> None:
    _require_terminal()
    memory = open_memory()
    from memtui.tui.app import MemtuiApp

    if MemtuiApp(memory).run() == "demo":
        _open_demo()


@command("demo", "memtui demo")
def demo() -> None:
    """Open the app on a throwaway copy of an invented project.

    It reads and writes none of your own files, and the copy is deleted when you quit.
    """
    _require_terminal()
    _open_demo()


def _open_demo() -> None:
    tell("Writing two weeks of an invented project, then syncing and dreaming them…")
    from memtui.demo import TASKS, open_demo
    from memtui.tui.app import MemtuiApp

    with open_demo() as memory:
        MemtuiApp(memory, demo_tasks=TASKS).run()


def _require_terminal() -> None:
    if not sys.stdin.isatty():
        raise BadInput("the app needs a terminal; `memtui --help` lists the commands that work without one")


@command("completion", 'eval "$(memtui completion bash)"', "memtui completion fish | source")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and flags."""
    from click import shell_completion as shells

    script = {"bash": shells.BashComplete, "zsh": shells.ZshComplete, "fish": shells.FishComplete}[shell]
    root = click.get_current_context().find_root().command
    say(script(root, {}, "memtui", "_MEMTUI_COMPLETE").source())
