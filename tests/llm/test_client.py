import time

import pytest

from memtui import Memory
from memtui.llm.client import BadReply, ModelError
from memtui.store import model_calls as rows
from tests.model_server import Reply, serving
from tests.support import write_config


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as running:
        yield running


def ask(memory, prompt="a question", **options):
    return memory.model.ask("test", "be brief", prompt, max_tokens=50, **options)


def test_a_reply_streams_and_is_logged_with_its_cost(memory, server):
    server.script(Reply("an answer that takes several pieces", cached_tokens=7))
    pieces = []

    answer = ask(memory, on_text=pieces.append)

    assert answer == ("an answer that takes several pieces", 127, False)
    assert len(pieces) > 1 and "".join(pieces) == answer.text
    assert server.requests[0]["model"] == memory.settings.model.name
    [call] = memory.model.calls()
    assert (call.purpose, call.tokens, call.error, call.reply) == ("test", 127, "", answer.text)
    assert "be brief" in call.sent and "a question" in call.sent
    assert memory.model.spent_today() == 127


def test_the_same_input_is_answered_from_the_cache(memory, server, folders):
    server.script("first", "second", "third")
    ask(memory)

    assert ask(memory) == ("first", 0, True)
    assert ask(memory, "another question").text == "second"
    write_config(folders, '[model]\nname = "another-model"')
    with Memory() as other:
        assert ask(other).text == "third"


def test_secrets_and_broken_text_never_leave(memory, server):
    secret = "sk-" + "ant-api03-" + "a1B2c3D4" * 6
    server.script("fine")

    ask(memory, f"the key is {secret} \x1b[31m cut \ud83d")

    assert secret not in server.prompts[0] + memory.model.calls()[0].sent
    assert "\x1b" not in server.prompts[0]


def delta(text):
    return b'event: content_block_delta\ndata: {"type": "content_block_delta", "delta": %s}\n\n' % text


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(status=400), "lower model.input_tokens"),
        (Reply(status=404), "model.name"),
        (Reply(status=429), "rate limit"),
        (Reply(status=500), "reported an error"),
        (Reply(status=529), "overloaded"),
        (Reply("I cannot", stop="refusal"), "refused"),
        (Reply("half a", stop="max_tokens"), "cut off"),
        (Reply("half a", stop=None), "broke off"),
        (Reply("a call", stop="tool_use"), "stopped early"),
        (Reply(" \n"), "empty"),
        (Reply("on and on " * 200), "far longer"),
        (Reply(body=b"<html>a login page</html>"), "broke off"),
        (Reply(body=b"event: message_start\ndata: {not json\n\n"), "could not be read"),
        (Reply(body=delta(b'{"type": "text_delta", "text": 5}')), "could not be read"),
        (Reply(body=b'event: error\ndata: {"error": {"type": "overloaded_error"}}\n\n'), "overloaded"),
    ],
)
def test_a_fault_is_named_logged_and_not_cached(memory, server, reply, reason):
    server.script(reply, "better")

    with pytest.raises(ModelError, match=reason):
        ask(memory)

    assert len(server.requests) == 1
    assert reason in memory.model.calls()[0].error
    assert ask(memory).text == "better"


def test_a_reply_that_is_turned_down_costs_tokens_but_is_not_cached(memory, server):
    server.script("nonsense", "yes")

    with pytest.raises(BadReply) as raised:
        ask(memory, accept="yes".__eq__)

    assert raised.value.tokens == memory.model.spent_today() == 120
    assert ask(memory, accept="yes".__eq__).text == "yes"


@pytest.mark.parametrize("stall", ["before", "midway", "keep-alive"])
def test_a_stalled_server_times_out(folders, server, stall):
    write_config(folders, "[model]\ntimeout = 0.2")
    server.script(Reply("some words", stall=stall))
    with Memory() as memory, pytest.raises(ModelError, match="timed out"):
        ask(memory)


def test_a_bad_or_missing_key_costs_nothing(memory, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong")
    with pytest.raises(ModelError, match="key was rejected"):
        ask(memory)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(ModelError, match="no API key"):
        ask(memory)

    assert len(server.requests) == 1
    assert memory.model.spent_today() == 0


def test_the_daily_cap_stops_calls_but_not_the_cache_and_starts_anew_each_day(folders, server):
    write_config(folders, "[model]\ndaily_tokens = 150")
    server.script("fine")
    with Memory() as memory:
        yesterday = rows.ModelCall(time.time() - 90_000, "test", "model", 1_000, "", "")
        rows.begin(memory.scope.db, yesterday, memory.project.key, [])
        ask(memory)

        with pytest.raises(ModelError, match="daily cap of 150"):
            ask(memory, "another question")

        assert ask(memory).cached
    assert len(server.requests) == 1


@pytest.mark.parametrize(("cap", "least", "most"), [(200_000, 4_050, 4_050), (1_000, 900, 999)])
def test_thinking_gets_as_much_room_as_the_cap_leaves(folders, server, cap, least, most):
    write_config(folders, f"[model]\ndaily_tokens = {cap}")
    server.script("fine")
    with Memory() as memory:
        ask(memory)
    assert least <= server.requests[0]["max_tokens"] <= most


def test_read_only_makes_no_call(server):
    with Memory(read_only=True) as memory, pytest.raises(ModelError, match="read-only"):
        ask(memory)
    assert server.requests == []


def test_a_listener_can_stop_the_stream_and_the_cost_is_still_counted(memory, server):
    def stop(_):
        raise KeyboardInterrupt

    server.script("a reply of some length, in pieces")
    with pytest.raises(KeyboardInterrupt):
        ask(memory, on_text=stop)

    [call] = memory.model.calls()
    assert call.error == "stopped before the end" and call.tokens > 100


def test_only_the_latest_texts_are_kept(memory, server, monkeypatch):
    monkeypatch.setattr(rows, "KEPT_TEXTS", 2)
    server.script("fine")
    for number in range(3):
        ask(memory, f"question {number}")

    assert [bool(call.sent) for call in memory.model.calls()] == [True, True, False]
    assert memory.model.spent_today() == 360
