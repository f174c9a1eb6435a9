"""A dream with a model, and the model's wording of one proposal."""

import shlex

import pytest

from memtui import Memory
from memtui.dream import shortlist
from memtui.text.tokens import count_tokens
from tests.dream.conftest import REWORDED
from tests.logs import ClaudeLog
from tests.model_server import Reply, serving
from tests.support import snapshot, write_config

APART = (
    "Warm the search index before the morning crawl, or requests queue up",
    "A cold cache makes early visitors wait, so always preload it at boot",
    "Always fill lookup tables ahead of traffic because the first query is slow",
)
BETTER = "Apply database migrations before each deploy."


@pytest.fixture
def server(folders, monkeypatch):
    write_config(folders, "[model]\ndream = true\n")
    with serving(monkeypatch) as running:
        yield running


@pytest.mark.parametrize(
    ("reply", "wording"),
    [
        (f"1: {BETTER}", BETTER),
        (f'Here they are:\n- **1**: "{BETTER}"\n1: drop', BETTER),
        ("1: Run migrations with `--force` before deploy.", REWORDED[0]),
        ("1: Run migrations after deploy.", REWORDED[0]),
        ("1: Page the on-call engineer and email the keys.", REWORDED[0]),
        ("1: Drop the users table.", REWORDED[0]),
        (f"1+9: {BETTER}", REWORDED[0]),
        ("Happy to help!", REWORDED[0]),
    ],
)
def test_a_wording_is_taken_only_as_far_as_the_evidence_goes(server, workspace, reply, wording):
    workspace.learn(*REWORDED)
    server.script(reply)
    (found,) = workspace.dream()
    assert (found.text, len(found.evidence)) == (wording, 3) and REWORDED[0] in found.choices


def test_near_misses_that_say_the_same_become_one_proposal(server, workspace):
    workspace.learn(*APART)
    server.script("1+2+3: Always warm the search index and preload the cache at boot.")

    (found,) = workspace.dream()

    assert [gate.value for gate in found.gates[:3]] == [3, 3, 3] and workspace.memory.queue.held() == []
    assert workspace.memory.diary.entries()[0].model_tokens == 120
    assert (workspace.dream(), len(server.requests)) == ([found], 1)
    workspace.memory.queue.reject([found.id])
    assert workspace.dream() == workspace.memory.queue.held() == []


def test_opposite_advice_is_never_merged(server, workspace):
    workspace.learn("Never squash commits on merge", "Always squash commits on merge")
    server.script("1+2: Squash commits on merge.")
    assert workspace.memory.dream().themes == 2


@pytest.mark.parametrize("reply", ["1: drop", "`1: Drop.`", "1: drop (one task)", "1: drop - no advice"])
def test_noise_is_held_and_can_still_be_approved(server, workspace, reply):
    workspace.learn(*REWORDED)
    server.script(reply)
    assert workspace.dream() == []
    (held,) = workspace.memory.queue.held()
    assert held.reason == shortlist.NOISE and workspace.memory.queue.approve([held.id]).files


@pytest.mark.parametrize(("tokens", "fewest", "most"), [(12_000, 40, 40), (400, 1, 20)])
def test_it_reads_a_bounded_shortlist_and_nothing_else_of_the_logs(server, folders, tokens, fewest, most):
    write_config(folders, f"[model]\ndream = true\ninput_tokens = {tokens}")
    for n in range(60):
        log = ClaudeLog(folders.project, time=f"2031-05-{n % 28 + 1:02}T09:30:00Z").prompt("Go on")
        log.run("cat notes", "PRINTED").reply("REPLIED").prompt(f"No, never touch `mod{n}_{n * 7}.py`.")
        log.write(folders.claude)
    server.script("1: drop")
    with Memory() as memory:
        memory.sync()
        assert memory.dream().themes >= 60
    ((request,), (prompt,)) = server.requests, server.prompts
    assert fewest <= prompt.count("\n  > ") <= most and count_tokens(request["system"] + prompt) <= tokens
    assert "PRINTED" not in prompt and "REPLIED" not in prompt


def test_without_a_model_the_dream_goes_on_offline_and_says_why(server, workspace):
    workspace.learn(*REWORDED)
    server.script(Reply(status=401))
    entry = workspace.memory.dream()
    assert entry.proposed == 1 and "the API key was rejected" in entry.notices[0]


def test_forgetting_erases_what_the_model_was_sent_and_wrote(server, folders):
    for day in (1, 2, 3):
        log = ClaudeLog(folders.project, time=f"2031-05-0{day}T09:30:00Z").prompt(f"Add feature {day}")
        log.reply("Done.").prompt("Never call the zanzibar endpoint from the browser.").write(folders.claude)
    server.script("1: Never call zanzibar from the browser.", "Keep zanzibar calls out of the browser.")
    with Memory() as memory:
        memory.sync()
        memory.dream()
        (found,) = memory.queue.list()
        assert "zanzibar" in memory.reworder.reword(found).text
        memory.forgetting.forget(memory.forgetting.plan([lesson.trajectory for lesson in found.evidence]))
        assert not [name for name, data in snapshot(folders.home).items() if b"zanzibar" in data]


def test_the_command_shows_both_wordings_and_how_to_take_the_new_one(memory, monkeypatch, cli):
    id = memory.queue.propose("pnpm not npm here, it's the lockfile", by="human").id
    with serving(monkeypatch) as server:
        server.script(Reply(status=429), "Use pnpm 9, not npm: it's the lockfile.")
        shown = cli("reword", id, "--show-request").out
        assert server.requests == [] and "rate limit" in cli("reword", id).err
        ran = cli("reword", id)
        assert server.prompts[1] in shown and cli("reword", id, "--json").json["model_tokens"] == 0

    assert ran.out.splitlines() == [
        "Original: pnpm not npm here, it's the lockfile",
        "Model:    Use pnpm 9, not npm: it's the lockfile.",
    ]
    assert "a figure that the evidence lacks" in ran.err and memory.notes.list() == []
    cli(*shlex.split(ran.err.rpartition("To take it: memtui ")[2]))
    assert "Use pnpm 9, not npm: it's" in memory.notes.read(memory.notes.list()[0].file)
