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
    if (flags := _hook_flags(sys.argv[1:])) is not None:
        # It lives for a fraction of a second, and nearly all that it allocates is imports.
        gc.disable()
        from memtui.agents.hook import main as hook

        hook(flags)
        # The user is waiting, and a closed stdout would turn Python's own way out into an error.
        os._exit(0)
    # Collecting cycles among fresh imports, and again on the way out, would cost a short command a tenth.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from memtui.cli.main import run

    run()


def _hook_flags(args: list[str]) -> list[str] | None:
    """The other arguments, if the command is `hook` and no help is wanted."""
    for at, arg in enumerate(args):
        if not arg.startswith("-") and args[at - 1 : at] not in (["--dir"], ["--home"]):
            is_hook = arg == "hook" and not {"-h", "--help"} & set(args)
            return [*args[:at], *args[at + 1 :]] if is_hook else None
    return None


if __name__ == "__main__":
    main()
