import pytest

from tests.logs import ClaudeLog, CodexLog

LATER = "2031-05-04T18:00:00Z"


def only_session(memory, log, home):
    log.write(home)
    memory.sync()
    (session,) = memory.trajectories.sessions()
    return session


def test_a_session_holds_its_episodes_and_its_subagents(memory, folders):
    log = ClaudeLog(folders.project).prompt("fix the rounding in the cart", gitBranch="main")
    log.subagent("a1", "find every caller of round_price").reply("Two.").write(folders.claude)
    log.edit("cart.py").run("pytest", "3 passed").reply("Fixed.")
    log.at(LATER).prompt("explain how the invoices are numbered", gitBranch="fix/cart").reply("By year.")
    session = only_session(memory, log, folders.claude)
    assert [(each.title, each.delegated) for each in session.episodes] == [
        ("fix the rounding in the cart", False),
        ("find every caller of round_price", True),
        ("explain how the invoices are numbered", False),
    ]
    assert (session.title, session.branch) == ("fix the rounding in the cart", "fix/cart")
    assert session.outcome.result == "success"
    assert 0 < session.seconds < 60, "the break is not work"
    assert memory.trajectories.session(session.episodes[1].id) == session
    assert memory.trajectories.sessions(1) == [session]


def test_a_fragment_is_no_title(memory, folders):
    log = CodexLog(folders.project, git={"branch": "refunds"}).prompt("merged").reply("I pulled main.")
    log.at(LATER).prompt("add refunds to the monthly report").reply("Added.")
    session = only_session(memory, log, folders.codex)
    assert (session.title, session.branch) == ("add refunds to the monthly report", "refunds")
    assert (session.episodes[0].task, session.episodes[0].title) == ("merged", "merged → I pulled main.")


def test_a_session_of_one_fragment_is_named_with_its_reply(memory, folders):
    log = CodexLog(folders.project).prompt("merged").reply("I pulled main.")
    assert only_session(memory, log, folders.codex).title == "merged → I pulled main."
    assert memory.trajectories.list()[0].title == "merged"


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        (["hi", "why is the cart empty?"], "why is the cart empty?"),
        (["Implement this:\n\n# Move carts to Redis\n\nFirst…"], "Move carts to Redis"),
        (["shorten [@cart.py](file:///w/shop/cart.py) a little"], "shorten @cart.py a little"),
    ],
)
def test_an_episodes_title(memory, folders, prompts, title):
    log = ClaudeLog(folders.project)
    for prompt in prompts:
        log.prompt(prompt).reply("What else?")
    assert only_session(memory, log, folders.claude).episodes[0].title == title


def test_the_logs_own_name_wins_and_another_sessions_summary_does_not(memory, folders):
    log = ClaudeLog(folders.project).raw({"type": "summary", "summary": "Other work", "leafUuid": "far"})
    log.prompt("fix the rounding in the cart").reply("Fixed.")
    assert only_session(memory, log, folders.claude).title == "fix the rounding in the cart"
    for record, title in [
        ({"type": "summary", "summary": "Summed up", "leafUuid": log.records[-1]["uuid"]}, "Summed up"),
        ({"type": "ai-title", "aiTitle": "Cart rounding"}, "Cart rounding"),
        ({"type": "summary", "summary": "Again", "leafUuid": log.records[-1]["uuid"]}, "Cart rounding"),
        ({"type": "custom-title", "customTitle": "my cart fix"}, "my cart fix"),
        ({"type": "ai-title", "aiTitle": "Later"}, "my cart fix"),
    ]:
        assert only_session(memory, log.raw(record), folders.claude).title == title


def test_the_command_filters_by_title(memory, folders, cli):
    named = ClaudeLog(folders.project).prompt("look at this one please").reply("Done.")
    named.raw({"type": "ai-title", "aiTitle": "Cart rounding"}).write(folders.claude)
    CodexLog(folders.project).prompt("add refunds to the report").reply("Added.").write(folders.codex)
    memory.sync()
    assert len(cli("sessions", "--json").json) == 2
    assert [one["title"] for one in cli("sessions", "ROUNDING", "--json").json] == ["Cart rounding"]
    assert "add refunds to the report" in cli("sessions").out
