import itertools
import os
import time
from datetime import date, datetime

import pytest

from memtui import Filters
from memtui.errors import BadInput
from tests.logs import ClaudeLog, CodexLog
from tests.search.test_finder import write_note

WORK = (
    (ClaudeLog, "2031-04-30T16:00:00Z", "walrus in april", "src/billing/invoice.py"),
    (CodexLog, "2031-05-04T10:00:00Z", "walrus in may", "invoice.py"),
    (ClaudeLog, "2031-05-31T23:59:00Z", "walrus at midnight", "src/old_invoice.py"),
    (ClaudeLog, "2031-06-01T00:00:00Z", "walrus in june", "docs/설계.md"),
)
APRIL, MAY, MIDNIGHT, JUNE = (task for _, _, task, _ in WORK)


@pytest.fixture
def history(memory, folders):
    for kind, start, task, file in WORK:
        log = kind(folders.project, time=start).prompt(task).read(f"{folders.project}/only_read.py")
        log.edit(file).reply("It is changed.")
        log.write(folders.claude if kind is ClaudeLog else folders.codex)
    memory.sync()
    return memory


def titles(memory, query="", limit=20, **typed):
    return [hit.title for hit in memory.search(query, limit, Filters.read(**typed))]


def test_days_are_local_and_until_includes_its_own(history, monkeypatch):
    assert titles(history, since="2031-05", until="2031-05") == [MIDNIGHT, MAY]
    assert titles(history, "walrus", since=date(2031, 5, 31), until="2031-05-31") == [MIDNIGHT]
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "KST-9")
        time.tzset()
        hits = history.search("", filters=Filters.read("2031-05", "2031-05"))
    time.tzset()
    assert [(hit.title, hit.date) for hit in hits] == [(MAY, "2031-05-04"), (APRIL, "2031-05-01")]


def test_a_file_however_it_is_spelled(history, folders):
    for file, expected in {
        "invoice.py": [MAY, APRIL],
        "billing/invoice.py": [APRIL],
        "SRC\\billing\\invoice.py": [APRIL],
        "./invoice.py": [MAY],
        folders.project / "invoice.py": [MAY],
        folders.project / "src": [MIDNIGHT, APRIL],
        "src/": [MIDNIGHT, APRIL],
        folders.project: [JUNE, MIDNIGHT, MAY, APRIL],
        "\u1109\u1165\u11af\u1100\u1168.md": [JUNE],
        "/elsewhere/invoice.py": [],
        "only_read.py": [],
        "%.py": [],
    }.items():
        assert titles(history, file=file) == expected, file
    (hit,) = history.search(filters=Filters(file="billing"))
    assert (hit.step, hit.snippet) == (3, "src/billing/invoice.py: It is changed.")


def test_filters_come_before_the_limit(history):
    for number in range(12):
        history.record(f"walrus walrus {number}", [{"role": "assistant", "content": "walrus"}], True)
    assert titles(history, "walrus", 1, agent="Codex") == titles(history, "in", 1, agent="codex") == [MAY]


def test_a_mark_counts_at_once(history):
    history.trajectories.mark(history.search("april")[0].id, "failure")
    (hit,) = history.search("walrus", filters=Filters.read(outcome="failed", agent="Claude Code"))
    assert (hit.title, hit.date, hit.agent, hit.outcome) == (APRIL, "2031-04-30", "claude-code", "failure")


def test_search_and_passes_agree(history, folders):
    history.trajectories.mark(history.search("june")[0].id, "failure")
    days, files = ("", "2031-05-04"), ("", "invoice.py", folders.project / "src")
    for typed in itertools.product(days, ("", "2031-05"), ("", "codex"), ("", "failure"), files):
        filters = Filters.read(*typed).placed(history.scope)
        passing = {episode.id for episode in history.trajectories.episodes() if filters.passes(episode)}
        assert {hit.id for hit in history.search("walrus", filters=filters)} == passing, typed


def test_notes_have_a_date_but_no_agent(history):
    changed = datetime(2031, 5, 10, 12).timestamp()
    os.utime(write_note(history, "a.md", "---\nname: Sea life\n---\nnarwhal"), (changed, changed))
    assert history.search("narwhal")[0].date == "2031-05-10"
    assert titles(history, "narwhal", since="2031-05-10") == ["Sea life"]
    assert titles(history, "narwhal", until="2031-05-09") == titles(history, "narwhal", agent="codex") == []


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"agent": "c"}, "claude-code, codex"),
        ({"outcome": "fine"}, "success, failure, unknown"),
        ({"since": "2031-06", "until": "2031-05"}, "no day is both"),
    ],
)
def test_what_cannot_be_read(typed, message):
    with pytest.raises(BadInput, match=message):
        Filters.read(**typed)


def test_a_snippet_is_what_was_said_unless_a_tool_shows_more(memory, folders):
    log = ClaudeLog(folders.project).prompt("look into it").run("make", "cache miss\nlinker error 7")
    log.reply("The miss comes from a stale cache.\nThe linker is fine.\nThere is no error.").write(
        folders.claude
    )
    memory.sync()
    assert memory.search("cache miss")[0].snippet == "The miss comes from a stale cache."
    assert memory.search("linker error")[0].snippet == "linker error 7"


def test_the_command(history, cli, folders, monkeypatch):
    ran = cli("search", "walrus", "--since", "May 2031", "--agent", "codex")
    assert "2031-05-04 codex" in ran.out and "1 hit for 'walrus' --since 2031-05-01 --agent codex" in ran.err
    assert [hit["title"] for hit in cli("search", "--file", ".\\invoice.py", "--json").json] == [MAY]
    assert "--until 2030-12-31" in cli("search", "--until", "2030").err
    ran = cli("search", "walrus", "--since", "last", "month")
    assert ran.code == 2 and "'last month'" in ran.err


@pytest.mark.parametrize("query", ["cafe", "배포", "parse_http_config", '"quoted" path', "c:\\temp", "->"])
def test_words_are_found_in_tool_output_however_it_is_stored(memory, folders, query):
    output = 'a → b\nCAFÉ 배포는\nparseHttpConfig\t"quoted" path C:\\Temp -> done'
    ClaudeLog(folders.project).prompt("look into it").run("make", output).write(folders.claude)
    memory.sync()
    assert [hit.step for hit in memory.search(query)] == [2]
