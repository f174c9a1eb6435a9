"""Which rules files each real client loads, set against what memtui says of it."""

import json

import pytest

from memtui import Memory
from memtui.queue.audience import Audience
from memtui.trajectories.agents import AGENTS
from tests.clients import packages
from tests.clients.box import Box
from tests.clients.drivers import DRIVERS
from tests.clients.model import Part

pytestmark = [
    pytest.mark.skipif(
        packages.FOLDER is None,
        reason="downloads and runs the real clients; point MEMTUI_TEST_CLIENTS at a folder for them",
    ),
    pytest.mark.timeout(900),
]

TASK = "Say what the rules are"
_USERS = ("~/.claude/CLAUDE.md", "~/.codex/AGENTS.md")
_OTHERS = (
    "GEMINI.md",
    "QWEN.md",
    "CLAUDE.local.md",
    ".claude/rules/style.md",
    ".github/copilot-instructions.md",
)
# Each file, and the line that it has besides its mark.
LAYOUTS = {
    "all": dict.fromkeys(("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", *_OTHERS, *_USERS), ""),
    "agents": {"AGENTS.md": "", ".claude/rules/style.md": ""},
    "local": {"AGENTS.md": "", "CLAUDE.local.md": ""},
    "claude": dict.fromkeys(("CLAUDE.md", "~/.config/opencode/AGENTS.md", *_USERS), ""),
    "override": dict.fromkeys(("AGENTS.md", "AGENTS.override.md", ".claude/CLAUDE.md"), ""),
    "imports": {"CLAUDE.md": "@AGENTS.md", "GEMINI.md": "@AGENTS.md", "AGENTS.md": "@QWEN.md", "QWEN.md": ""},
    "renamed": dict.fromkeys(("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md"), ""),
}
_RENAMED = {"context": {"fileName": ["CLAUDE.md"]}}
CASES = [
    (client, layout)
    for client in DRIVERS
    for layout in LAYOUTS
    if client != "openclaw" and (layout != "renamed" or client in ("gemini", "qwen"))
]


@pytest.mark.parametrize(("name", "layout"), CASES)
def test_a_client_loads_the_files_that_memtui_says_it_does(name, layout, tmp_path):
    box = Box(tmp_path.resolve(), packages.node(), packages.FOLDER)
    client = DRIVERS[name](box)
    paths = {
        file: box.home / file[2:] if file[0] == "~" else client.project / file for file in LAYOUTS[layout]
    }
    marks = {file: f"marigold-{number}-rule" for number, file in enumerate(paths)}
    written = {paths[file]: f"{line}\n\n- {marks[file]}\n" for file, line in LAYOUTS[layout].items()}
    if layout == "renamed":
        written[client.project / f".{name}" / "settings.json"] = json.dumps(_RENAMED)
    client.set_up(written)

    sent = next(request.text for request in client.session(Part(TASK, [], "None.")).requests if request.task)

    (agent,) = [agent.name for agent in AGENTS.values() if agent.short == client.name]
    with Memory(cwd=client.project, locations=box.locations) as memory:
        audience = Audience(memory.scope, memory.trajectories)
        said = {
            file for file in paths if agent in audience.seen_by(str(paths[file]), formerly=name == "opencode")
        }
    assert {file for file in paths if marks[file] in sent} == said
