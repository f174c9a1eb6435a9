"""Drive the real app, and read what is on its screen."""

import asyncio
from contextlib import asynccontextmanager

from textual import events
from textual.keys import _character_to_key

from memtui.tui.app import MemtuiApp


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.screen = app, pilot, app.main_screen

    async def wait_until_idle(self):
        """Until nothing is loading, twice running: one job's end often starts the next."""
        quiet = 0
        while quiet < 2 and self.app.is_running:
            read = asyncio.Event()
            self.app.call_later(read.set)  # behind every key that was sent
            await read.wait()
            await self.pilot.pause(0.005)
            quiet = 0 if self.app.jobs.busy or self.app._dialog_is_coming() else quiet + 1

    async def press(self, *keys):
        for key in keys:
            self.send(key)
            await self.wait_until_idle()

    def send(self, *keys):
        """Without waiting between keys, as a fast typist or a script does."""
        for key in keys:
            self.app.post_message(key_event(key))

    async def type(self, text):
        self.send(*text)
        await self.wait_until_idle()

    async def quit(self, *keys):
        self.send(*keys)
        while not self.app._exit:
            await asyncio.sleep(0.01)

    async def choose(self, words):
        """Put the cursor on the row that holds `words`."""
        rows = self.screen.pane.list
        rows.move_to(next(at for at, row in enumerate(rows.rows) if row.key and words in drawn(row)))
        await self.wait_until_idle()

    async def until(self, words):
        """For what arrives from outside. The test's own time limit ends a wait in vain."""
        while words not in self.text:
            await self.pilot.pause(0.05)

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def said(self):
        return " ".join(note.message for note in self.app._notifications)

    @property
    def errors(self):
        return [note.message for note in self.app._notifications if note.severity == "error"]


def drawn(row):
    return " ".join(end.plain for end in row.draw(row.item))


def key_event(key):
    if len(key) == 1:
        return events.Key(_character_to_key(key), key)
    return events.Key(key, " " if key == "space" else None)


@asynccontextmanager
async def driving(memory, size=(150, 50), *, background=False, opening="notes", **options):
    app = MemtuiApp(memory, background=background, opening=opening, **options)
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        await driver.wait_until_idle()
        yield driver
