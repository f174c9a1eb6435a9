import pytest

from memtui import Memory
from memtui.config import PROVIDERS
from memtui.errors import BadInput
from memtui.llm.client import ModelError
from memtui.llm.destination import key_variable
from tests.model_server import Reply, serving
from tests.support import write_config


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as running:
        yield running


@pytest.fixture
def ask(folders, server):
    def asking(prompt="a question", more="", name="tiny", path="v1", **options):
        url = f"{server.url}/{path}"
        write_config(folders, f'[model]\nprovider = "openai"\nname = "{name}"\nurl = "{url}"\n{more}')
        with Memory() as memory:
            return memory.model.ask("test", "be brief", prompt, max_tokens=50, **options)

    return asking


@pytest.mark.parametrize("text", ["an answer in pieces", "\n<think>a > b</think>an answer in pieces"])
def test_a_reply_streams_without_its_thinking(ask, server, text):
    secret, pieces = "sk-" + "ant-api03-" + "a1B2c3D4" * 6, []
    server.script(Reply(text, thinking="Let me see."))

    assert ask(f"the key is {secret}", on_text=pieces.append) == ("an answer in pieces", 120, False)

    assert len(pieces) > 1 and "".join(pieces) == "an answer in pieces"
    assert (server.requests[0]["model"], server.requests[0]["max_tokens"]) == ("tiny", 4_050)
    assert secret not in server.prompts[0]


def test_nothing_from_openais_variables_goes_to_another_server(ask, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nauthorization: Bearer private")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/private")
    monkeypatch.setenv("MY_KEY", "mine")
    server.script("fine")

    ask()
    ask("again", 'key_variable = "MY_KEY"')

    assert "private" not in str(server.headers)
    assert [sent.get("authorization") for sent in server.headers] == [None, "Bearer mine"]
    with pytest.raises(ModelError, match="set UNSET_KEY"):
        ask("once more", 'key_variable = "UNSET_KEY"')


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("http://api.openai.com/v1", ""),
        ("https://api.openai.com.example/v1", ""),
    ],
)
def test_only_openai_itself_gets_openais_key(url, variable):
    assert key_variable(PROVIDERS["openai"]._replace(url=url)) == variable


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(status=307), "reported an error"),
        (Reply(status=401), "model.key_variable"),
        (Reply(status=404), "model.name.*/v1"),
        (Reply("half a", stop="max_tokens"), "cut off"),
        (Reply("half a", stop=None), "broke off"),
        (Reply("no", stop="content_filter"), "refused"),
        (Reply("on and on " * 200), "far longer"),
        (Reply(body=b"data: {not json\n\n"), "could not be read"),
    ],
)
def test_a_fault_is_named_and_not_tried_again(ask, server, reply, reason):
    server.script(reply)
    with pytest.raises(ModelError, match=reason):
        ask()
    assert len(server.requests) == 1


@pytest.mark.parametrize("stall", ["before", "midway", "keep-alive"])
def test_a_stalled_server_times_out(ask, server, stall):
    server.script(Reply("some words", stall=stall))
    with pytest.raises(ModelError, match="timed out"):
        ask(more="timeout = 0.3")


def test_what_is_missing_from_the_settings_is_named(ask, folders):
    with pytest.raises(ModelError, match="the server has tiny, large"):
        ask(name="")
    write_config(folders, '[model]\nprovider = "openai"')
    with Memory() as memory, pytest.raises(ModelError, match=r"set model\.url"):
        memory.model.try_out(memory.settings.model)
    write_config(folders, '[model]\nurl = "localhost:11434"')
    with pytest.raises(BadInput, match="must be an address"):
        Memory()


def test_the_cap_holds_when_the_server_reports_no_usage(ask, server):
    server.script(Reply("fine", input_tokens=0, thinking="ponder " * 200))
    assert ask(more="daily_tokens = 250").tokens >= 200
    with pytest.raises(ModelError, match="daily cap"):
        ask("another question", "daily_tokens = 250")


def test_the_cache_is_for_one_provider_server_and_model(ask, server, folders):
    server.script("one", "two", "three", "four")
    assert [ask().text, ask().text, ask(name="large").text, ask(path="v2").text] == [
        "one",
        "one",
        "two",
        "three",
    ]
    write_config(folders, '[model]\nname = "tiny"')
    with Memory() as memory:
        assert memory.model.ask("test", "be brief", "a question", max_tokens=50).text == "four"
