"""The `memtui` command: global options, the table of commands, and how errors end."""

from __future__ import annotations

import os
import sys
from importlib import import_module

import click

from memtui import __version__
from memtui.cli.common import Command, global_options
from memtui.cli.output import warn
from memtui.errors import MemtuiError, explain

# Heading in --help, then each command's module. A module is imported only when its command runs.
SECTIONS = {
    "Review": {"demo": "app", "search": "search", "queue": "queue", "approve": "queue", "reject": "queue"},
    "Notes": {"notes": "notes", "lint": "notes", "prune": "notes", "history": "history", "undo": "history"},
    "Trajectories": {
        "sync": "sync",
        "trajectories": "trajectories",
        "show": "trajectories",
        "export": "trajectories",
        "mark": "trajectories",
        "projects": "projects",
        "forget": "projects",
    },
    "Curator": {"curate": "curate", "rate": "rate", "eval": "learning", "train": "learning"},
    "Dreams": {"dream": "dream", "diary": "dream", "schedule": "schedule"},
    "Agents": {
        "install": "install",
        "uninstall": "install",
        "hook": "agents",
        "mcp": "agents",
        "run": "agents",
        "doctor": "doctor",
    },
    "Shell": {"completion": "completion"},
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}
INTERRUPTED = 130
BROKEN_PIPE = 141


class Commands(Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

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
            ctx.fail(f"No such command {args[0]!r}." + (f" Did you mean {near[0]!r}?" if near else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(heading):
                formatter.write_dl([(f"{n:12}", c.get_short_help_str(64)) for n, c in commands if c])


@click.group(
    "memtui",
    cls=Commands,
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
        from memtui.cli.app import open_app

        open_app()


def run(args: list[str] | None = None) -> None:
    """Run one command and exit. Whatever goes wrong ends as one line on stderr."""
    try:
        sys.exit(_invoke(args))
    except BrokenPipeError:
        # Python flushes stdout again on the way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE)
    except click.ClickException as error:
        error.show()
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
