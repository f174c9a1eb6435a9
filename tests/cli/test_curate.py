import io
import shutil

import pytest

from tests.curator.runs import keep_upload_fix
from tests.model_server import Reply, serving

TASK = "fix the flaky upload test"


def test_the_payload_goes_to_stdout_and_its_account_to_stderr(cli, memory):
    keep_upload_fix(memory)

    ran = cli("curate", *TASK.split())

    [given] = memory.handovers.recent()
    assert (ran.code, ran.out) == (0, given.text + "\n")
    assert "of 500 tokens" in ran.err and "episode upload-1" in ran.err and f"rate {given.id}" in ran.err


@pytest.mark.parametrize("flag", ["--preview", "--read-only"])
def test_a_preview_logs_nothing(cli, memory, flag):
    keep_upload_fix(memory)

    ran = cli("curate", TASK, flag)

    assert "pytest" in ran.out and "Logged" not in ran.err
    assert memory.handovers.recent() == []


@pytest.mark.parametrize("retriever", ["blend", "paper"])
def test_json(cli, memory, retriever):
    keep_upload_fix(memory)

    payload = cli("curate", TASK, "--json", "--budget", 120, "--retriever", retriever).json

    assert payload["id"] and payload["curator"] == "offline" and 0 < payload["tokens"] <= 120
    assert [(source["kind"], source["trajectory"]) for source in payload["sources"]] == [
        ("episode", "upload-1")
    ]


def test_before_any_sync_it_says_what_to_run(cli):
    ran = cli("curate", TASK)

    assert ran.code == 0 and "Nothing in memory" in ran.out and "memtui sync" in ran.err
    cli("sync")
    assert "memtui sync" not in cli("curate", TASK).err


def test_the_task_can_come_from_standard_input(cli, memory, monkeypatch):
    keep_upload_fix(memory)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TASK.encode("utf-16"))))

    assert cli("curate", "-", "--json").json["task"] == TASK


@pytest.mark.parametrize("args", [[" "], [TASK, "--budget", "0"], [TASK, "--curator", "gpt"], []])
def test_bad_arguments_exit_2(cli, args):
    ran = cli("curate", *args)

    assert (ran.code, ran.out) == (2, "")


def test_show_request_sends_and_logs_nothing(cli, memory, monkeypatch):
    keep_upload_fix(memory)
    with serving(monkeypatch) as server:
        ran = cli("curate", TASK, "--curator", "claude", "--show-request")
        shown = cli("curate", TASK, "--show-request", "--json").json

    assert "<past>" in ran.out and ran.out == shown["request"] + "\n" and "Nothing was sent" in ran.err
    assert server.requests == memory.handovers.recent() == []


def test_a_fall_back_is_explained_and_still_succeeds(cli, memory, monkeypatch):
    keep_upload_fix(memory)
    with serving(monkeypatch) as server:
        server.script(Reply("No.", stop="refusal"))
        ran = cli("curate", TASK, "--curator", "claude")

    assert ran.code == 0 and "pytest" in ran.out
    assert "the model refused" in ran.err and "120 tokens" in ran.err


def test_a_lost_index_is_named_instead_of_passing_for_no_match(cli, memory, folders):
    memory.record("rotate the signing key", [{"role": "assistant", "content": "Rotated."}])
    shutil.rmtree(folders.home / "index")
    assert "`memtui sync` rebuilds it" in cli("curate", "rotate the signing key").err
