"""Shell completion."""

from __future__ import annotations

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from memtui.cli.common import command
from memtui.cli.output import say

SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@command("completion", 'eval "$(memtui completion bash)"', "memtui completion fish | source")
@click.argument("shell", type=click.Choice(list(SHELLS)))
def completion(shell: str) -> None:
    """Print the script that completes commands and flags."""
    root = click.get_current_context().find_root().command
    say(SHELLS[shell](root, {}, "memtui", "_MEMTUI_COMPLETE").source())
