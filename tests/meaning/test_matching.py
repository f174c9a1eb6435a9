import os
import subprocess
import sys
from pathlib import Path

import pytest

from memtui import Memory
from memtui.meaning import model as model_files
from memtui.search.filters import Filters
from tests.logs import ClaudeLog
from tests.meaning.conftest import log_task, turn_on, write_model
from tests.support import snapshot

REAL_MODEL = os.environ.get("MEMTUI_TEST_MODEL")
REWORDED = "bill truncation drops cash"


def sessions(found):
    with Memory() as memory:
        return [memory.trajectories.episode(one.id).session for one in found if one.kind == "episode"]


def stored(memory):
    tables = ("episode_vectors", "text_vectors")
    return [memory.scope.db.row(f"SELECT count(*) FROM {table}")[0] for table in tables]


def test_words_alone_miss_a_rewording(history, memory):
    assert not memory.search(REWORDED)
    assert not memory.curate(REWORDED, preview=True).sources


@pytest.mark.parametrize(
    ("asked", "session"), [(REWORDED, "invoice"), ("로그인 핸들러가 토큰을 중복으로 보내요", "login")]
)
def test_a_rewording_and_a_korean_task_find_their_episode(embedded, asked, session):
    hit, *_ = embedded.search(asked)
    assert (sessions([hit]), hit.by_meaning) == ([session], True)
    assert sessions(embedded.retriever.retrieve(asked).sources)[0] == session


def test_a_payload_does_not_promise_that_the_hook_would_give_it(embedded):
    payload = embedded.curate("invoice rounding loses money", preview=True)
    assert payload.confident and "by words alone" in payload.notice


def test_hits_with_every_word_stay_first_and_nonsense_finds_nothing(embedded):
    hit, *_ = embedded.search("invoice rounding")
    assert (sessions([hit]), hit.by_meaning) == (["invoice"], False)
    assert not embedded.search("zebrafish")


def test_filters_sessions_and_projects_still_limit_what_is_found(embedded, folders):
    assert not embedded.search(REWORDED, filters=Filters.read(file="upload.py"))
    assert "invoice" not in sessions(embedded.retriever.retrieve(REWORDED, not_session="invoice").sources)
    (other := folders.user / "other").mkdir()
    with Memory(cwd=other) as memory:
        assert not memory.search(REWORDED)


def test_the_hook_loads_no_model(embedded, folders):
    script = (
        "import sys; from memtui import Memory;"
        "assert Memory().curator.for_prompt('the upload test is flaky again', 's', []);"
        "print(*(name for name in sys.modules if name.startswith(('numpy', 'memtui.meaning'))))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_only_what_is_new_is_embedded(embedded, folders, monkeypatch):
    log_task(folders, "again", "invoice money")
    embedded.sync()
    encoder, seen = embedded.meaning.files.load(), []
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts: seen.extend(texts) or encode(texts))
    embedded.meaning.update()
    assert seen == ["invoice money", "Fixed it: invoice money."]


def test_a_request_embeds_what_was_archived_since_the_last_update(embedded, folders):
    log_task(folders, "late", "keep answers short")
    embedded.sync()
    with Memory() as memory:
        assert sessions(memory.search("brief replies"))[0] == "late"


def test_forget_erases_the_vectors_and_the_words(embedded, folders):
    embedded.forgetting.forget(embedded.forgetting.plan([embedded.search("invoice")[0].id]))
    assert stored(embedded) == [2, 0]
    assert not embedded.search(REWORDED)
    assert not any(b"rounding" in data for data in snapshot(folders.home).values())


def test_another_model_makes_every_vector_again(embedded, folders, tmp_path):
    before = stored(embedded)
    turn_on(folders, write_model(tmp_path / "other", seed=1))
    with Memory() as memory:
        assert memory.meaning.status().waiting == 3
        memory.meaning.update()
        assert (memory.meaning.status().waiting, stored(memory)) == (0, before)
        assert sessions(memory.search(REWORDED))[0] == "invoice"


def test_notes_are_found_and_their_rewordings_reported(embedded):
    notes = {"a": "Keep answers short.", "b": "Keep replies brief.", "c": "The login token expires."}
    for name, body in notes.items():
        embedded.history.apply(embedded.notes.plan_create(name, body))
    assert "feedback_c.md" in [hit.id for hit in embedded.search("signin")]
    embedded.meaning.update()
    found = [(one.file, one.message) for one in embedded.notes.lint() if one.rule == "same-meaning"]
    assert found == [("feedback_b.md", "may say the same as feedback_a.md")]


@pytest.mark.parametrize("on", [False, True])
def test_a_dream_groups_requests_that_share_few_words(folders, model, on):
    said = ("Always include a docstring.", "Always supply annotations.", "Always attach remarks.")
    for day, words in enumerate(said, 1):
        log = ClaudeLog(str(folders.project), session=f"day{day}", time=f"2031-05-0{day}T09:00:00Z")
        log.prompt(words).reply("Understood.").write(folders.claude)
    if on:
        turn_on(folders, model)
    with Memory() as memory:
        memory.sync()
        memory.dream("2031-05-04")
        largest = max((len(one.evidence) for one in [*memory.queue.list(), *memory.queue.held()]), default=0)
    assert (largest == 3) is on


def test_the_command_turns_it_on_and_off(history, folders, model, cli):
    assert cli("meaning", "--json").json["enabled"] is False
    assert cli("meaning", "on", "--model", model, "--json").json["embedded"] == 3
    assert "(by meaning)" in cli("search", REWORDED).out
    log_task(folders, "late", "keep answers short")
    cli("sync")
    assert cli("meaning", "--json").json["embedded"] == 4
    assert cli("meaning", "off", "--json").json["embedded"] == 0
    assert cli("search", REWORDED, "--json").json == []


def test_a_folder_without_a_usable_model_is_refused_and_changes_no_setting(folders, model, cli):
    (model / "model.safetensors").write_bytes(b"not weights")
    for folder, cause in ((model, "not a usable embedding model"), (folders.user, "has no config.json")):
        ran = cli("meaning", "on", "--model", folder)
        assert ran.code == 2 and cause in ran.err and str(folder) in ran.err
    assert not (folders.home / "config.toml").exists()


@pytest.mark.parametrize("has_extra", [False, True])
def test_without_the_extra_or_the_model_words_work_with_one_notice(
    history, folders, cli, monkeypatch, has_extra
):
    monkeypatch.setattr(model_files, "find_spec", lambda _: has_extra)
    turn_on(folders, "some-model")
    for command in (("search", "invoice"), ("curate", "invoice rounding"), ("sync",), ("dream",)):
        ran = cli(*command)
        assert ran.code == 0 and ran.err.count("Matching by words alone") == 1
        assert ("not downloaded" if has_extra else "extra is not installed") in ran.err
    assert sessions(Memory().search("invoice")) == ["invoice"]
    assert not (folders.home / "models").exists()


def test_a_damaged_model_leaves_words_working(embedded, model, cli):
    (model / "model.safetensors").write_bytes(b"not weights")
    ran = cli("search", "invoice")
    assert ran.code == 0 and "invoice" in ran.out and "not a usable embedding model" in ran.err


@pytest.mark.skipif(not REAL_MODEL, reason="needs the default model; point MEMTUI_TEST_MODEL at its folder")
def test_the_default_model_agrees_with_sentence_transformers():
    from memtui.meaning.encoder import Encoder

    texts = ["fix the flaky upload test", "업로드 테스트가 가끔 실패하는 문제 고쳐줘", "the cat sat " * 100]
    # The first numbers of what sentence-transformers 6.3 gives.
    wanted = [[-0.0474, -0.053, 0.0113], [0.0141, 0.0056, 0.0136], [0.0792, 0.0132, 0.0587]]
    found = Encoder(Path(REAL_MODEL)).encode(texts)[:, :3]
    assert found.tolist() == [pytest.approx(row, abs=1e-3) for row in wanted]
