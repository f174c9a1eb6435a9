"""The `memtui` entry point."""

import sys


def main() -> None:
    # The hook runs before every prompt and must always exit 0, so it goes around click.
    if sys.argv[1:2] == ["hook"]:
        from memtui.agents.hook import main as hook

        hook(sys.argv[2:])
        return
    from memtui.cli.main import run

    run()


if __name__ == "__main__":
    main()
