"""The `memtui` entry point."""

import atexit
import gc
import os
import sys


def main() -> None:
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        # Python could not even name a Korean folder or argument.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # The hook runs before every prompt and must always exit 0, so it goes around click.
    command, flags = _command_in(sys.argv[1:])
    if command == "hook" and not {"-h", "--help"} & set(flags):
        # It lives for a fraction of a second, and nearly all that it allocates is imports.
        gc.disable()
        from memtui.agents.hook import main as hook

        hook(flags)
        # The user is waiting, and a closed stdout would turn Python's own way out into an error.
        os._exit(0)
    # Collecting cycles among fresh imports, and again on the way out, would cost a short command a tenth.
    gc.set_threshold(50_000)
    if command in (None, "search"):  # the app turns it on again once it has drawn a screen
        gc.disable()
    atexit.register(gc.freeze)
    from memtui.cli.main import run

    try:
        run()
    except SystemExit as ending:
        # These have closed and flushed all that they opened, and freeing their memory takes a while.
        if command in ("search", "eval") and not ending.code:
            sys.stderr.flush()
            os._exit(0)
        raise


def _command_in(args: list[str]) -> tuple[str | None, list[str]]:
    """The command's name, and the other arguments."""
    for at, arg in enumerate(args):
        if not arg.startswith("-") and args[at - 1 : at] not in (["--dir"], ["--home"]):
            return arg, [*args[:at], *args[at + 1 :]]
    return None, args


if __name__ == "__main__":
    main()
