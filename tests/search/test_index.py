import os
import shutil

import pytest
import tantivy

from memtui import Memory
from memtui.errors import ReadOnly
from memtui.store.trajectories import key_of
from memtui.text.terms import terms
from tests.logs import ClaudeLog
from tests.support import snapshot


@pytest.fixture
def index(memory, folders):
    ClaudeLog(folders.project).prompt("feed the walrus").reply("Fed.").write(folders.claude)
    ClaudeLog(folders.project).prompt("brush the zqxnarwal").reply("Brushed.").write(folders.claude)
    memory.sync()
    return memory.index


def key_for(memory, word):
    return key_of(
        memory.scope.db, memory.project.key, memory.trajectories.trajectory(memory.search(word)[0].id).id
    )


def each_file(pattern, change):
    return lambda folder: [change(file) for file in folder.glob(pattern)]


def flip_a_byte(file):
    data = bytearray(file.read_bytes())
    data[3] ^= 0xFF
    file.write_bytes(data)


DAMAGE = {
    "gone": shutil.rmtree,
    "a file in its place": lambda folder: (shutil.rmtree(folder), folder.write_text("x")),
    "all garbage": each_file("*/*", lambda file: file.write_bytes(b"garbage" * 9)),
    "all empty": each_file("*/*", lambda file: file.write_bytes(b"")),
    "another JSON": each_file("*/meta.json", lambda file: file.write_text("[1]")),
    "no schema": each_file("*/meta.json", lambda file: file.write_text('{"segments": []}')),
    "no list of files": each_file("*/.managed.json", lambda file: file.write_text("{")),
    "a file missing": each_file("*/*.term", os.unlink),
    "cut short": each_file("*/*.idx", lambda file: file.write_bytes(file.read_bytes()[:20])),
    "one byte": each_file("*/*.idx", flip_a_byte),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_reported_and_the_next_sync_rebuilds_it(cli, index, damage):
    DAMAGE[damage](index.folder)
    assert not index.healthy()
    ran = cli("search", "walrus", "--json")
    assert (ran.code, ran.json) == (0, [])
    assert ran.err.count("\n") == 1 and "`memtui sync` rebuilds it" in ran.err
    assert cli("sync").code == 0
    assert len(cli("search", "walrus", "--json").json) == 1


def test_a_copied_index_is_sound(index):
    for file in index.folder.glob("*/*.*"):
        if file.name != "meta.json":
            file.touch()
    assert index.healthy()


def test_readers_see_the_last_commit_while_a_writer_works(memory, index):
    with index.writer() as writer:
        writer.remove(key_for(memory, "walrus"))
        with Memory() as other:
            assert len(other.search("walrus")) == 1
    assert memory.search("walrus") == []


def test_an_exception_commits_nothing_and_frees_the_writer(memory, index):
    with pytest.raises(KeyboardInterrupt), index.writer() as writer:
        writer.remove(key_for(memory, "walrus"))
        raise KeyboardInterrupt
    with index.writer() as writer:
        writer.remove(key_for(memory, "zqxnarwal"))
    assert [len(memory.search(word)) for word in ("walrus", "zqxnarwal")] == [1, 0]


def test_forgetting_leaves_no_word_on_disk(cli, memory, index):
    def on_disk():
        # A term's frequency counts removed documents for as long as their files are there.
        return [
            tantivy.Index.open(str(part)).searcher().doc_freq(field, *terms("zqxnarwal"))
            for part, field in zip(sorted(index.folder.iterdir()), ("said", "passage"), strict=True)
        ]

    assert on_disk() == [1, 1]
    files = set(index.folder.glob("*/*.term"))
    assert cli("forget", memory.search("zqxnarwal")[0].id.partition(":")[0], "--yes").code == 0
    assert on_disk() == [0, 0]
    assert not any(file.exists() for file in files)
    assert len(memory.search("walrus")) == 1


def test_read_only_searches_and_writes_nothing(index):
    before = snapshot(index.folder)
    with Memory(read_only=True) as memory:
        assert len(memory.search("walrus")) == 1
        with pytest.raises(ReadOnly):
            memory.index.clear()
    assert snapshot(index.folder) == before


def test_terms_are_counted_among_the_episodes_in_scope(memory):
    words = [f"zq{number}" for number in range(30)]
    for day in range(1, 10):
        said = [{"role": "assistant", "content": " ".join(words[::day])}]
        memory.record("count", said, True, time=f"2031-05-0{day}T00:00:00Z")
    before = memory.trajectories.episodes()[1].time
    found = memory.index.read(lambda reader: reader.frequencies([*words, "unheard"]), before=before)
    expected = {word: sum(not at % day for day in range(1, 8)) for at, word in enumerate(words)}
    assert found == expected | {"unheard": 0}
