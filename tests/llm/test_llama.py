"""The `openai` provider against a real llama.cpp server. Any small model will do."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import urlopen

import pytest

from memtui import Memory
from memtui.llm.client import ModelError
from tests.support import write_config

SERVER, MODEL = (os.environ.get(f"MEMTUI_TEST_LLAMA_{name}") for name in ("SERVER", "MODEL"))

pytestmark = pytest.mark.skipif(
    not (SERVER and MODEL),
    reason="needs llama-server in MEMTUI_TEST_LLAMA_SERVER and a GGUF file in MEMTUI_TEST_LLAMA_MODEL",
)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --alias small -c 1024 -np 1 -t 1 --temp 0 --offline"
    home = {"HOME": str(tmp_path_factory.mktemp("llama"))}
    with subprocess.Popen([SERVER, "-m", MODEL, *flags.split()], env=home) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.fixture
def memory(folders, url):
    write_config(folders, f'[model]\nprovider = "openai"\nurl = "{url}"\nname = "small"')
    with Memory() as opened:
        yield opened


def test_it_answers_without_a_key_and_reports_its_usage(memory):
    def ask():
        return memory.model.ask("test", "Be brief.", "Say hello.", max_tokens=80, on_text=pieces.append)

    pieces = []
    answer = ask()
    assert len(pieces) > 1 and "".join(pieces).strip() == answer.text
    assert memory.model.spent_today() == answer.tokens > 15
    assert ask() == (answer.text, 0, True)


def test_its_limits_are_named(memory):
    with pytest.raises(ModelError, match="cut off"):
        memory.model.ask("test", "Be thorough.", "Tell a long story.", max_tokens=8, thinking=0)
    with pytest.raises(ModelError, match=r"lower model\.input_tokens"):
        memory.model.ask("test", "Be brief.", "many words " * 1_000, max_tokens=8)
    with pytest.raises(ModelError, match="the server has small"):
        memory.model.try_out(memory.settings.model._replace(name=""))


def test_a_weak_models_payload_is_checked_or_replaced(memory):
    task = "fix the flaky upload test"
    memory.record(task, [{"role": "assistant", "content": "The upload test needed a frozen clock."}], True)
    payload = memory.curate(task, 150, curator="model")
    assert payload.sources and payload.model_tokens > 0 and payload.tokens <= 150
    assert payload.curator == "model" or "The model was not used" in payload.notice
