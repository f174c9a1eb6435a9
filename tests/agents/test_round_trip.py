"""The whole loop, with every step in a process of its own and no sync but the hook's."""

import json
from datetime import UTC, datetime, timedelta

from tests.agents.client import SIMILAR, TASK, end, memtui, prompt, solved, write
from tests.logs import ClaudeLog, CodexLog
from tests.support import write_config

CORRECTIONS = {
    "Add a column for gift notes": "No, never edit an applied migration. Add a new migration instead.",
    "Index orders by pickup time": "Don't edit applied migrations, always add a new migration.",
    "Store allergy warnings": "Stop editing the applied migration. Schema changes go in a new migration.",
}


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def answer(*args):
    ran = memtui(*args, "--json")
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def test_a_scripted_client_goes_the_whole_way_round(folders):
    write_config(folders, "[hook]\ndeadline = 50\n")

    first = solved(folders.project, time=days_ago(5))
    assert prompt(folders.project, TASK, first.session) == ""
    path = write(folders, first)
    end(first, path)
    end(first, path, "SessionEnd")
    path.unlink()
    [archived] = answer("trajectories")

    second = CodexLog(folders.project, time=days_ago(0))
    payload = prompt(folders.project, SIMILAR, second.session, turn_id="t1")
    assert "upload/retry.py" in payload
    assert answer("rate")[0]["episode"] is None

    second.prompt(SIMILAR).inject(payload).edit("upload/retry.py").run("pytest", "5 passed").reply("Fixed.")
    end(second, write(folders, second))
    [given] = answer("rate")
    assert [source["trajectory"] for source in given["sources"]] == [archived["id"]]
    assert (given["episode"]["task"], given["episode"]["outcome"]["result"]) == (SIMILAR, "success")

    for day, (task, correction) in enumerate(CORRECTIONS.items(), 1):
        log = ClaudeLog(folders.project, time=days_ago(day)).prompt(task).edit("migrations/004.sql")
        log.prompt(correction).edit(f"migrations/00{4 + day}.sql").run("pytest", "6 passed").reply("Done.")
        path = write(folders, log)
        end(log, path)
        path.unlink()
    answer("dream")

    [proposal] = answer("queue")
    assert "migration" in proposal["text"]
    assert len({evidence["day"] for evidence in proposal["evidence"]}) == 3
