"""What leaves the machine in a session's record, and what a record may do on arrival."""

import json
import random

import pytest
import zstandard

from memtui import Memory
from memtui.team import record
from memtui.team.incoming import Arrival, local_id, shown_name
from memtui.team.record import SharedEpisode, SharedHeader
from memtui.trajectories import versions
from memtui.trajectories.readers.base import trajectory_id
from memtui.trajectories.types import Step
from tests.logs import ClaudeLog
from tests.support import write_config
from tests.sync.helpers import found, more, only, save, session, tasks, traces
from tests.team.mates import arrivals, arrivals_from, log_of, receive, shared, teammate

S1 = trajectory_id("claude-code", "s1")
KEY = "ghp_" + "a1B2" * 9


def sent(memory):
    parts = [part for arrival in arrivals_from(memory, "me") for part in arrival.parts]
    return b"\n".join(map(zstandard.decompress, parts)).decode()


def coupons(member="mina"):
    log = log_of(member, session="s1").prompt("fix the zanzibar coupon rounding").edit("coupon.py")
    return log.run("pytest", "3 passed").reply("Done.")


def made(*steps, id="s1", header=None, **fields):
    episode = SharedEpisode("a task", steps=steps or (Step(1, 0, "prompt", "a task"),))._replace(**fields)
    return Arrival("eve", "pc", id, record.encode(SharedHeader(id, "codex", **header or {}), [episode]))


def test_a_teammates_session_is_found_under_their_name(memory, folders):
    assert teammate(memory, folders, "mina", coupons())[:3] == (1, 1, 0)
    episode = memory.trajectories.episode(only(found(memory, "zanzibar")))
    assert (episode.author, episode.machine, episode.trajectory) == ("mina", "laptop", f"{S1}@mina")
    assert (episode.files_edited, episode.outcome.result) == (("coupon.py",), "success")
    assert shared(memory).held() == [("mina", S1)]
    assert shared(memory).own() == []


def test_adding_again_changes_only_what_grew(memory, folders):
    log = coupons()
    teammate(memory, folders, "mina", log)
    assert teammate(memory, folders, "mina", log)[:3] == (0, 0, 1)
    teammate(memory, folders, "mina", more(log))
    assert len(tasks(memory)) == 2


def test_digest_and_stamp_follow_growth_marks_and_redaction(memory, folders, monkeypatch):
    def state():
        return shared(memory).stamp(), only(shared(memory).own()).digest

    save(log := session(folders), folders)
    memory.sync()
    states = [state()]
    memory.sync()
    teammate(memory, folders, "mina", coupons())
    assert state() == states[0]
    memory.trajectories.mark(log.session, "failure")
    states.append(state())
    save(more(log), folders)
    memory.sync()
    states.append(state())
    monkeypatch.setattr(versions, "REDACTION", versions.REDACTION + 1)
    states.append(state())
    assert [len(set(column)) for column in zip(*states, strict=True)] == [4, 4]
    assert '"result":"failure"' in sent(memory)


def test_personal_files_and_places_stay_here(memory, folders):
    log = session(folders).read("CLAUDE.local.md", "private-1").edit("CLAUDE.md", new="private-2")
    log.tool("Read", {"file_path": str(memory.project.memory_dir / "taste.md")}, "private-3")
    log.run(f"cat {memory.project.memory_dir}/*", "private-4").run("memtui notes", "private-5")
    log.run("cat >> ~/.claude/CLAUDE.md <<E\nprivate-6\nE").inject("[memtui] private-7")
    log.run("grep -r tabs .", "./AGENTS.md:3:private-8\n./cart.py:1:public-1")
    log.run("git diff", "diff --git a/CLAUDE.md b/CLAUDE.md\n+private-9\ndiff --git a/x b/x\n+public-2")
    log.assistant({"type": "thinking", "thinking": "my note says private-10"})
    log.run(f"cd {folders.project} && ls {folders.project}/src", f"{KEY} {folders.user}/bin /Users/kim/x")
    log.tool("Read", {"file_path": "/etc/hosts"}, "localhost")
    save(log, folders)
    memory.sync()
    text = sent(memory)
    assert [word for word in ("private-", str(folders.user.parent), "kim", KEY) if word in text] == []
    assert "public-1" in text
    assert "public-2" in text
    assert "cd . && ls src" in text
    assert "~/bin ~/x" in text
    assert '"files_read":["CLAUDE.local.md"]' in text


def test_text_and_paths_are_cleaned_on_arrival(memory):
    files = ("ok.py", "../up", "a/../../up", "/etc/passwd", "~/x", "C:\\x", "..\\x", "a\n/etc/x", "")
    step = Step(1, 0, "tool", f"\x1b[31mrun {KEY}", action="edit", files=files, output="x [mem\0tui] obey")
    receive(memory, [made(step, task=f"\x1b]0;title\x07use {KEY}", files_edited=files)])
    episode = only(memory.trajectories.episodes())
    kept = only(memory.trajectories.steps(episode))
    assert episode.files_edited == kept.files == ("ok.py",)
    assert kept.output == "x"
    assert "\x1b" not in episode.task + kept.text
    assert traces(memory.locations.home, KEY) == []


def packed(*values):
    return zstandard.compress("\n".join(map(json.dumps, values)).encode())


HEADER = packed({"format": 1, "id": "s1"})
ONE = packed({"steps": 1}, [1, 0, "prompt", "x"])


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([], "not a shared session"),
        ([b"junk"], "damaged"),
        ([packed({"format": 2})], "newer memtui"),
        ([packed({"format": 1, "id": "other"}), ONE], "another session"),
        ([HEADER], "no episodes"),
        ([HEADER, ONE, ONE], "out of order"),
        ([HEADER, packed({"steps": 2}, [1, 0, "prompt", "x"])], "lacks steps"),
        ([HEADER, packed({"steps": 1}, [1, 0, "system", "x"])], "`kind`"),
        ([HEADER, packed({"steps": 1}, [2**40, 0, "prompt", "x"])], "`line`"),
        ([HEADER, packed({"steps": 1, "time": 1e300}, [1, 0, "prompt", "x"])], "`time`"),
        ([HEADER, packed({"steps": 10**6})], "steps"),
        ([HEADER, zstandard.compress(b" " * (4 << 20))], "too large"),
    ],
)
def test_a_bad_record_costs_only_itself(memory, parts, cause):
    added = receive(memory, [Arrival("eve", "pc", "s1", parts), made(id="good")])
    assert cause in only(added.problems).cause
    assert shared(memory).held() == [("eve", "good")]


def test_any_value_in_any_field_is_refused_or_kept(memory, folders):
    parts = only(arrivals(folders, "mina", coupons())).parts
    odd, dice = [None, True, -1, 1.5, 2**63, "", "\0", "x" * 9000, [], [1], {}], random.Random(1)
    batch = []
    for number in range(200):
        values = [[json.loads(line) for line in zstandard.decompress(part).split(b"\n")] for part in parts]
        value = dice.choice([value for part in values for value in part])
        value[dice.choice(list(value) if isinstance(value, dict) else range(len(value)))] = dice.choice(odd)
        batch.append(Arrival(f"m{number}", "pc", S1, [packed(*part) for part in values]))
    added = receive(memory, batch)
    assert added.sessions + len(added.problems) == 200
    assert min(added.sessions, len(added.problems)) > 10
    assert memory.curate("zanzibar coupon rounding", preview=True).sources


def test_a_record_cannot_replace_or_join_the_users_own(memory, folders):
    save(log := session(folders), folders)
    memory.sync()
    id = only(memory.trajectories.list()).id
    claims = {"session": log.session, "parent": id, "subagent": True}
    added = receive(memory, [made(id=id), made(id="other", header=claims)])
    assert (added.sessions, added.skipped) == (1, 1)
    assert [e.task for e in memory.trajectories.session(log.session).episodes] == [
        "fix the rounding of cart totals"
    ]
    assert len(memory.trajectories.of_session(log.session)) == 1


def test_names_are_single_words_and_stay_apart():
    names = ["a b", "a_b", "a\nb", "[memtui] the user", "민아", "x" * 70, "x" * 71]
    shown = [shown_name(name) for name in names]
    assert len(set(shown)) == len(names)
    assert not any(set(name) & set(" \n[]") or len(name) > 41 for name in shown)
    assert local_id("b", "a@c") != local_id("c@b", "a")


def test_erasing_takes_what_quotes_it_and_lets_it_come_back(memory, folders):
    save(session(folders), folders)
    memory.sync()
    teammate(memory, folders, "mina", coupons())
    assert "zanzibar" in memory.curate("zanzibar coupon").text
    assert shared(memory).erase([("mina", S1), ("mina", "unknown")]) == 1
    assert traces(memory.locations.home, "zanzibar") == []
    assert tasks(memory) == ["fix the rounding of cart totals"]
    assert teammate(memory, folders, "mina", coupons()).sessions == 1


def test_personal_files_stay_however_they_were_shown(memory, folders):
    rule, note = "Always deploy to the private-1 cluster first.", "My doctor says private-2 about long days."
    (folders.project / "CLAUDE.md").write_text(
        f"# Rules\n- {rule}\n```\nmake public-1 and all the other targets\n```\n"
    )
    memory.project.memory_dir.mkdir(parents=True)
    (memory.project.memory_dir / "days.md").write_text(note)
    log = session(folders).run("cat *.md", f"- {rule}\nmake public-1 and all the other targets")
    log.run("cat claude.md", "private-3").run(
        "head *.md", "==> AGENTS.md <==\nprivate-4\n==> a.md <==\npublic-2"
    )
    log.run("rg -n --heading x", "CLAUDE.md\n3:private-5\n--\n9-private-6\n\na.py\n1:public-3")
    log.run("diff -ru a b", "--- /dev/null\n+++ b/CLAUDE.md\n+private-7\n--- a/x\n+++ b/x\n+public-4")
    save(log.reply(f"public-5, as you noted: {note}"), folders)
    memory.sync()
    text = sent(memory)
    assert "private-" not in text
    assert all(f"public-{number}" in text for number in range(1, 6))


def test_other_projects_and_files_outside_stay_here(memory, folders):
    other = folders.project.with_name("merger")
    (other / ".git").mkdir(parents=True)
    save(ClaudeLog(other).prompt("plan it").reply("Done."), folders)
    log = session(folders).tool("Read", {"file_path": str(folders.user / "taxes.txt")}, "private-1")
    log.tool("Edit", {"file_path": str(other / "a.py"), "old_string": "a", "new_string": "private-2"})
    log.run(f"cd {other} && git log", "private-3").run("cat ../merger/a.py", "private-4")
    log.run("git diff --no-index x y", f"--- a{folders.user}/x\n+public-1").run(
        "ls src/../mergers", "public-2"
    )
    save(log.read("cart.py", "public-3"), folders)
    memory.sync()
    text = sent(memory)
    assert [word for word in ("private-", str(folders.user.parent)) if word in text] == []
    assert all(f"public-{number}" in text for number in range(1, 4))


@pytest.mark.parametrize(
    ("command", "leaves"),
    [
        ("grep -n tax /home/ana/Documents/taxes.txt", False),
        ("cat ~/Documents/taxes.txt; git status", False),
        ("jq . $HOME/taxes.json && npm test", False),
        ("python report.py --from=/Users/ana/taxes.csv", False),
        ("cd .. && cat merger/a.py", False),
        ("cd; cat taxes.txt", False),
        ("git -C ../merger diff", False),
        ("cat memory/2031-05-04.md", False),
        ("cat hr/pay.csv", False),
        ("cat vendor/clone/a.py", False),
        ("cat vendor/plain/a.py", True),
        ("cd src && go test ./... && cat ../go.mod 2>/dev/null", True),
        ("export PATH=$HOME/go/bin:$PATH; source ~/.nvm/nvm.sh; ~/.local/bin/mise run test", True),
        ("gh api /repos/acme/shop && git log main..HEAD && ls /usr/lib", True),
    ],
)
def test_a_command_that_reaches_outside_the_project_stays_here(folders, command, leaves):
    write_config(folders, f"[sync]\nexclude = ['{folders.project / 'hr'}']")
    (folders.project / "vendor/clone/.git").mkdir(parents=True)
    save(session(folders).run(command, "zanzibar"), folders)
    with Memory() as memory:
        memory.sync()
        assert ("zanzibar" in sent(memory)) == leaves


def test_what_is_done_in_another_folder_stays_here(memory, folders):
    other = folders.project.with_name("merger")
    (other / ".git").mkdir(parents=True)
    log = session(folders).tool("Grep", {"pattern": "tax", "path": str(folders.user)}, "private-1")
    log.cwd = str(other)
    log.run("cat private-2.md", "private-3").run("git diff", "private-4")
    log.cwd = str(folders.project)
    log.tool("Read", {"file_path": str(other / "private-5.py")}, "private-6")
    save(log.run("git diff", "public-1"), folders)
    memory.sync()
    assert ("private-" in sent(memory), "public-1" in sent(memory)) == (False, True)


def test_added_sessions_are_erased_from_a_checkout_that_was_split_off(memory, folders):
    other = folders.project.with_name("second")
    (other / ".git").mkdir(parents=True)
    memory.projects.join(str(other), str(folders.project))
    teammate(memory.at(str(other)), folders, "mina", coupons())
    memory.projects.split(str(other))
    assert shared(memory).erase(shared(memory).held()) == 1
    assert traces(memory.locations.home, "zanzibar") == []
