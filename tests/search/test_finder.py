import random
import unicodedata
from datetime import date

import pytest

from memtui import Memory
from memtui.search.finder import Hit, matches
from tests.logs import ClaudeLog
from tests.support import snapshot

SECRET = "ghp_" + "a1B2c3D4e5" * 4


def write_note(memory, file, text, encoding="utf-8"):
    path = memory.project.memory_dir / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding=encoding)
    return path


def say(memory, text):
    return memory.record(
        "a chat", [{"role": "user", "content": "hello"}, {"role": "assistant", "content": text}]
    )


def kinds(memory, query):
    return sorted(hit.kind for hit in memory.search(query))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("배포는 금요일에 하지 않는다", "배포"),
        ("배포는 금요일에 하지 않는다", "배포를 금요일은"),
        ("배포는 금요일에 하지 않는다", "금요일배포"),
        ("배포 전에 테스트를 실행한다", "배포전테스트"),
        ("배포전테스트필수", "배포 전 테스트"),
        ("롤백 할 수 있다", "할수있다"),
        ("그 책은 좋다", "책"),
        ("그 책은 좋다", "책을"),
        ("Redis는 빠르다", "redis를"),
        (unicodedata.normalize("NFD", "한글 파일 이름"), "한글"),
        ("한글 파일 이름", unicodedata.normalize("NFD", "파일")),
        ("Redis 需要设置超时", "超时"),
        ("记得释放锁", "锁"),
        ("需要设置超时时间", "设置超时"),
        ("the café opens", "cafe"),
        ("the cafe opens", "CAFÉ"),
        ("call parseHttpConfig first", "http"),
        ("call parseHttpConfig first", "parse_http_config"),
        ("set max_retry_count", "retryCount"),
        ("set max_retry_count", "maxretrycount"),
        ("see src/billing/invoice.py", "billing/invoice"),
        ("we migrated it", "migrations"),
        ("the kubernetes cluster", "kuber"),
        ("use a->b here", "->"),
        ("to be or not", "to be"),
    ],
)
def test_finds_in_notes_and_episodes(memory, text, query):
    write_note(memory, "one.md", text)
    write_note(memory, "two.md", "unrelated")
    say(memory, text)
    say(memory, "unrelated")
    hits = memory.search(query)
    assert sorted(hit.kind for hit in hits) == ["episode", "note"]
    assert all(hit.snippet == unicodedata.normalize("NFC", text) and hit.matches for hit in hits)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("데이터를 옮긴다", "데이터베이스"),
        ("数据很多", "数据库连接池"),
        ("사회 문제", "회의"),
        ("the config file", "parseHttpConfig"),
        ("src/cart.py", "src/invoice.py"),
        ("concatenate", "cat"),
    ],
)
def test_a_shared_fragment_is_no_hit(memory, text, query):
    write_note(memory, "one.md", text)
    say(memory, text)
    assert memory.search(query) == []


def test_names_the_step_that_matched(memory, folders):
    log = ClaudeLog(folders.project).prompt("fix the aardvark").run("make badger", "line one\ncapybara broke")
    log.edit("a.py", "old", "dingo = 1").reply("The echidna is back.").write(folders.claude)
    memory.sync()
    for word, step in {"aardvark": 1, "badger": 2, "capybara": 2, "dingo": 3, "echidna": 4}.items():
        [hit] = memory.search(word)
        assert (hit.step, hit.title) == (step, "fix the aardvark")
        assert [hit.snippet[start:end] for start, end in hit.matches] == [word]


def test_the_snippet_of_a_long_line_shows_the_match(memory):
    write_note(memory, "a.md", "---\nname: a\n---\n\nfirst\n" + "filler " * 200 + "walrus " + "filler " * 200)
    [hit] = memory.search("walrus")
    assert "walrus" in hit.snippet and len(hit.snippet) <= 160 and hit.line == 6


def test_all_words_before_some_and_the_phrase_first(memory):
    for text in ("timeout of the nightly upload", "an upload timeout", "only a timeout"):
        say(memory, text)
    found = [hit.snippet for hit in memory.search("upload timeout")]
    assert found == ["an upload timeout", "timeout of the nightly upload"]
    assert len(memory.search("zebra timeout")) == 3


def test_nothing_typed_is_syntax(memory):
    write_note(memory, "a.md", "deploy on monday")
    say(memory, "deploy on monday")
    for query in ('"deploy', "deploy*", "-deploy", "(deploy AND", "deploy~", "[deploy TO]", "+deploy\\"):
        assert kinds(memory, query) == ["episode", "note"], query
    assert memory.search("long_" * 700 + "x") == memory.search("가나" * 3000) == []
    rng = random.Random(3)
    for _ in range(150):
        query = "".join(rng.choices("*?:^~\\/\"'()[]{}.+|%\0\ud83d 가・x", k=rng.randint(0, 6)))
        assert memory.search(query) == [], ascii(query)
    assert kinds(memory, "deploy") == ["episode", "note"]


def test_notes_are_searched_as_they_are_now(memory):
    path = write_note(memory, "a.md", "walrus")
    assert kinds(memory, "walrus") == ["note"]
    path.write_text("narwal")
    assert (kinds(memory, "walrus"), kinds(memory, "narwal")) == ([], ["note"])
    path.unlink()
    assert kinds(memory, "narwal") == []


def test_finds_descriptions_file_names_rules_and_other_encodings(memory, folders):
    write_note(memory, "release_steps.md", "---\ndescription: about the walrus\n---\nbody")
    write_note(memory, "wide.md", "배포 순서", encoding="utf-16")
    (folders.project / "CLAUDE.md").write_text("# Style\n\nNever use a narwal.\n")
    found = {
        query: [hit.id for hit in memory.search(query)] for query in ("walrus", "release", "배포", "narwal")
    }
    assert found == {
        "walrus": ["release_steps.md"],
        "release": ["release_steps.md"],
        "배포": ["wide.md"],
        "narwal": ["CLAUDE.md"],
    }


def test_an_index_line_adds_no_second_hit_for_its_note(memory):
    write_note(memory, "a.md", "walrus")
    write_note(memory, "MEMORY.md", "- [Walrus](a.md) — walrus\n- a loose narwal\n")
    assert [hit.id for hit in memory.search("walrus")] == ["a.md"]
    assert [hit.line for hit in memory.search("narwal")] == [2]


def test_a_daily_log_hit_is_one_section(memory):
    write_note(memory, "2031-05-04.md", "# Day\n\n## Lunch\nsoup\n\n## Deploy\n- ok\n- the walrus failed\n")
    [hit] = memory.search("walrus")
    assert (hit.kind, hit.title, hit.line) == ("log", "2031-05-04 Deploy", 8)


def test_secrets_are_neither_found_nor_shown(memory):
    write_note(memory, "a.md", f"the walrus key is {SECRET}")
    say(memory, f"the walrus key is {SECRET}")
    assert memory.search(SECRET) == memory.search(SECRET[4:20]) == []
    assert [hit.snippet for hit in memory.search("walrus")] == ["the walrus key is [redacted]"] * 2
    assert not any(
        SECRET[4:].lower().encode() in data for data in snapshot(memory.locations.home / "index").values()
    )


def test_many_notes_do_not_bury_episodes(memory):
    for number in range(30):
        write_note(memory, f"n{number}.md", "walrus")
    say(memory, "walrus")
    assert [hit.kind for hit in memory.search("walrus", limit=3)] == ["note", "episode", "note"]


def test_other_texts_are_ranked_with_the_rest(memory):
    also = [Hit("diary", "1", "Monday", "counts\nheld: the walrus"), Hit("diary", "2", "Tuesday", "nothing")]
    [hit] = memory.finder.search("walrus", also=also)
    assert (hit.id, hit.snippet) == ("1", "held: the walrus")


def test_projects_stay_apart_until_asked_or_merged(memory, folders):
    ClaudeLog("/w/other").prompt("feed the walrus").write(folders.claude)
    ClaudeLog(folders.project).prompt("something else").write(folders.claude)
    memory.sync()
    assert memory.search("walrus") == []
    with Memory(all=True) as everything:
        assert [hit.project for hit in everything.search("walrus")] == ["/w/other"]
    memory.projects.merge("/w/other", memory.project.key)
    assert [hit.project for hit in memory.search("walrus")] == [memory.project.key]


def test_a_huge_prompt_and_a_lone_surrogate(memory, folders):
    ClaudeLog(folders.project).prompt("walrus " + "quoted words " * 250_000).write(folders.claude)
    ClaudeLog(folders.project).prompt("narwal cut \ud83d").write(folders.claude)
    memory.sync()
    assert [len(hit.snippet) <= 160 for hit in memory.search("walrus") + memory.search("narwal")] == [
        True
    ] * 2


def test_an_injected_payload_is_not_found(memory, folders):
    ClaudeLog(folders.project).prompt("go").inject("[memtui] the walrus").reply("ok").write(folders.claude)
    memory.sync()
    assert memory.search("walrus") == []


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("Tests were testing", "test", ["Tests", "testing"]),
        ("어제 배포는 했다", "배포를", ["배포"]),
        ("Redis를 쓴다", "redis", ["Redis"]),
        ("需要设置超时", "设置超时", ["设置超时"]),
        ("un cafe\u0301 noir", "café", ["cafe\u0301"]),
        ("a -> b", "->", ["->"]),
        ("anything", "", []),
    ],
)
def test_matches(text, query, marked):
    assert [text[start:end] for start, end in matches(text, query)] == marked


def test_the_command(cli, memory):
    assert "memtui sync" in cli("search", "walrus").err
    write_note(memory, "a.md", "---\nname: Sea life\n---\npush with --force past the \x1b[31mwalrus")
    heading = f"note    a.md:4  {date.today()}  Sea life"
    assert cli("search", "walrus").out == f"{heading}\n    push with --force past the walrus\n"
    assert {"kind", "id", "title", "snippet"} <= cli("search", "--force", "push", "--json").json[0].keys()
    assert cli("search", "narwal", "--json").json == []
    assert cli("search", " ").code == 2
