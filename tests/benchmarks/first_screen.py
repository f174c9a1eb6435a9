"""How soon the app is usable on a real history, as a whole process, beside an empty Textual app."""

import argparse

from tests.benchmarks import histories
from tests.benchmarks.harness import against

# Each ends once its first usable frame is out: for memtui, one with the list and a page in it.
EMPTY_APP = """
import os
from textual.app import App
class Empty(App):
    def post_display_hook(self):
        os._exit(0)
Empty().run(headless=True, size=(160, 48))
"""
MEMTUI_APP = """
import functools, os
import memtui.__main__, memtui.cli.main
def without_terminal():
    from textual.app import App
    from memtui.tui.widgets.viewer import TextViewer
    def render_line(self, y, draw=TextViewer.render_line):
        if self.blocks:
            self.app.post_display_hook = lambda: os._exit(0)
        return draw(self, y)
    TextViewer.render_line = render_line
    App.run = functools.partialmethod(App.run, headless=True, size=(160, 48))
memtui.cli.main._require_terminal = without_terminal
memtui.__main__.main()
"""


def measure(runs):
    against("first usable screen / an empty Textual app", [("-c", MEMTUI_APP)] * runs, ("-c", EMPTY_APP), 1.6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", default="entire-cli")
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    with histories.opened(options.history) as memory:
        if not memory.diary.entries(1):
            memory.dream()
        measure(options.runs)


if __name__ == "__main__":
    main()
