"""Regenerate the screenshots from the demo: `python screenshots/make.py`."""

import asyncio
import html
import os
import re
import sys
from pathlib import Path

from rich.cells import cell_len

from memtui.demo import TASKS, open_demo
from memtui.tui.app import MemtuiApp

SIZE = (132, 36)
CELL_WIDTH = 12.2
# Each picture's name, and the keys that lead to it from the one before.
SHOTS = {
    "today": [],
    "notes": ["1", "slash", *"hangul", "enter", "escape"],
    "trajectories": ["2", "slash", *"note column", "enter", "escape", "x"],
    "curate": ["3", *TASKS[1]],
    "queue": ["escape", "4"],
    "diary": ["5"],
}
KOREAN_SHOTS = {"ko-today": [], "ko-queue": ["4", "slash", *"화면 문구", "enter", "escape"]}


def self_contained(svg):
    """Drop the web fonts, and size each run of text by its cells: Rich counts Hangul as one cell wide."""
    svg = re.sub(r"@font-face\s*\{.*?\}\s*", "", svg, flags=re.DOTALL)
    return re.sub(
        r'textLength="[^"]*"([^>]*>)([^<]*)',
        lambda run: f'textLength="{cell_len(html.unescape(run[2])) * CELL_WIDTH:.1f}"{run[1]}{run[2]}',
        svg,
    )


async def wait_until_idle(app, pilot):
    await pilot.pause()
    while app.jobs.busy:
        await pilot.pause(0.02)


async def shoot(memory, folder, language, shots):
    os.environ["MEMTUI_LANG"] = language
    app = MemtuiApp(memory, demo_tasks=TASKS, background=False)
    async with app.run_test(size=SIZE) as pilot:
        for name, keys in shots.items():
            for key in keys:
                await wait_until_idle(app, pilot)
                await pilot.press(key)
            await wait_until_idle(app, pilot)
            svg = self_contained(app.export_screenshot(title="memtui"))
            (folder / f"{name}.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for language, shots in (("en", SHOTS), ("ko", KOREAN_SHOTS)):
        with open_demo() as demo:  # a fresh one, since Today shows only what is new since the last visit
            asyncio.run(shoot(demo, folder, language, shots))
