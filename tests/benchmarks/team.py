"""A team's server at scale. It starts a PostgreSQL of its own, as the tests do.

    python -m tests.benchmarks.team [search] [sync] [size] [--episodes 100000]

`search` and `sync` compare one project of that many short invented episodes with one of a tenth as many.
`size` shares the real history entire-cli, for what an episode of real length costs.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memtui import Memory
from memtui.search.filters import Filters
from memtui.store import team_shares
from memtui.store.formats import digest
from memtui.team import record
from memtui.team.episode_rows import searchable
from memtui.team.incoming import Arrival
from memtui.trajectories.types import Episode, Outcome, Step
from tests.benchmarks import histories
from tests.benchmarks.generate import Author
from tests.benchmarks.harness import report, seconds, world
from tests.team import postgres
from tests.team.world import REMOTE, World, prepare

MEMBERS = [f"member{number}" for number in range(20)]
_IN_A_SESSION, _NEW_SESSIONS = 5, 25
_START = 1_767_571_200
_MEASURED = """
import atexit, sys
atexit.register(lambda: sys.stderr.write(open("/proc/self/status").read()))
from memtui.__main__ import main
main()
"""


def invent(count):
    """Episodes of four steps, each with its record and what the server searches by."""
    author, made = Author(random.Random(1), "."), []
    for number in range(count):
        rng, line = author.rng, 10 * (number % _IN_A_SESSION) + 1
        author.topic = rng.sample(author.ranked[200:6000], 6)
        task = " ".join(rng.choices(author.korean, k=8)) if number % 10 == 0 else author.prose(8, 20)
        files = (f"src/{author.topic[0]}.py",)
        steps = (
            Step(line, 0, "prompt", task),
            Step(line + 1, 0, "tool", files[0], None, "Edit", "edit", files, "\n".join(author.code(4))),
            Step(line + 2, 0, "tool", "pytest", None, "Bash", "run", output=author.prose(10, 30)),
            Step(line + 3, 0, "reply", author.prose(20, 50)),
        )
        outcome = Outcome("failure" if number % 7 == 0 else "success")
        shared = record.SharedEpisode(task, None, *outcome, 200, (), files, steps)
        episode = Episode("", "", "", "codex", "", task, None, outcome, 4, 0, 200, (), files)
        made.append((record.encode(record.SharedHeader(), [shared])[1], searchable(episode, steps)[1:]))
    return made


def fill(team, invented, copies):
    """Load `copies` of each episode in bulk, as sessions of all the members, at times spread over a year."""
    rng = random.Random(2)
    team.person("owner").team.init(team.url("owner"), MEMBERS)
    team.sql("ana", "INSERT INTO memtui.projects VALUES (%s)", [REMOTE])
    with team.server.connect(database=team.database) as connection:
        connection.execute(
            "CREATE TEMP TABLE made (n int PRIMARY KEY, record bytea, agent text, outcome text, files text,"
            " asked text, said text, terms text);"
            "CREATE TEMP TABLE listed (author text, id text, name text, header bytea,"
            " digest bigint, first int, time float8); SET session_replication_role = replica"
        )
        with connection.cursor().copy("COPY made FROM STDIN") as copy:
            for number, (part, fields) in enumerate(invented):
                copy.write_row((number, part, *fields))
        with connection.cursor().copy("COPY listed FROM STDIN") as copy:
            for number in range(len(invented) * copies // _IN_A_SESSION):
                name, first = f"s{number:011}", number * _IN_A_SESSION % len(invented)
                author, began = MEMBERS[number % len(MEMBERS)], _START + rng.randrange(300 * 86_400)
                (header,) = record.encode(record.SharedHeader(name, "codex", name, time=began), [])
                parts = [header, *(part for part, _ in invented[first : first + _IN_A_SESSION])]
                content = Arrival(author, "bulk", name, parts).digest
                copy.write_row((author, str(digest(name)), name, header, content, first, began))
        terms = ", ".join(f"array_to_tsvector(string_to_array({c}, ' '))" for c in ("asked", "said", "terms"))
        connection.execute(
            "INSERT INTO memtui.sessions SELECT %s, author, id, 'bulk', NULL, pg_current_xact_id(), name,"
            " name, header, digest, 0, 20 FROM listed",
            [REMOTE],
        )
        connection.execute(
            "INSERT INTO memtui.episodes SELECT %s, author, id, place, 0, time, agent, outcome, files,"
            f" {terms}, record FROM listed, generate_series(0, {_IN_A_SESSION - 1}) place"
            " JOIN made ON true WHERE n = first + place",
            [REMOTE],
        )
        connection.execute("VACUUM ANALYZE")
    return team


def command(person, *arguments):
    """Run memtui as this member. Returns the wall seconds and the peak megabytes."""
    start = time.perf_counter()
    ran = subprocess.run(
        [sys.executable, "-c", _MEASURED, *arguments],
        env=person.environment,
        cwd=person.folders.project,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    return time.perf_counter() - start, int([*ran.stderr.partition("VmHWM:")[2].split(), 0][0]) / 1000


def compare(measure, people, work, runs):
    """The larger project's median time over the smaller's. They take turns."""
    times = [[seconds(lambda person=person: work(person)) for person in people] for _ in range(runs + 1)]
    small, large = map(statistics.median, zip(*times[1:], strict=True))
    report(measure, large / small, at_most=2, detail=f"{large * 1000:.0f} ms against {small * 1000:.0f} ms")


def search(teams):
    people, author = [team.person("bo") for team in teams], Author(random.Random(3), ".")
    words = author.ranked
    for kind, query, filters in (
        ("a common word", "test", None),
        ("two common words", "error retry", None),
        ("a word of rank 300", words[300], None),
        ("a word of rank 5,000", words[5000], None),
        ("two words of middle rank", f"{words[100]} {words[120]}", None),
        ("Korean", author.korean[0], None),
        ("some of four words", " ".join(words[90:94]), None),
        ("a word that is nowhere", "xylophonist", None),
        ("a common word, filtered", "test", Filters.read(outcome="failure", until="2026-03")),
        ("a file", "", Filters.read(file=f"{words[301]}.py")),
    ):
        hits = " and ".join(str(len(person.team.search(query, filters=filters))) for person in people)
        compare(
            f"search, {kind} ({hits} hits)", people, lambda p, q=query, f=filters: p.team.search(q, 20, f), 7
        )
    compare("search, the whole command", people, lambda p: command(p, "search", "--team", "error retry"), 3)


def sync(teams, episodes):
    people = [team.person("cy") for team in teams]
    wall, peak = [command(person, "team", "share", "--yes") for person in people][-1]
    assert count(people[-1].memory) == episodes
    report("first pull, peak MB", peak, at_most=400, detail=f"{episodes:,} episodes in {wall:.0f} s")
    compare("sync with nothing new", people, lambda person: person.team.sync(), 15)
    compare("sync with nothing new, the whole command", people, lambda p: command(p, "team", "sync"), 5)
    crowd(teams[-1], people[-1], episodes)


def crowd(team, pulled, episodes):
    """Each member starts from a copy of a home that has pulled everything, and adds sessions of their own."""
    pulled.memory.close()
    homes = []
    for role in MEMBERS:
        folder = team.folder / role
        shutil.copytree(pulled.folders.home, folder / "memtui")
        for number in range(_NEW_SESSIONS):
            pulled.log(f"task {number} that {role} set").write(folder / "claude")
        with Memory(home=folder / "memtui", cwd=pulled.folders.project) as memory:
            joined = team_shares.Membership(team.url(role), role, role)
            team_shares.join(memory.scope.db, joined)
        homes.append({"MEMTUI_HOME": str(folder / "memtui"), "CLAUDE_CONFIG_DIR": str(folder / "claude")})
    start = time.perf_counter()
    # A second round, because one who finishes early has not seen what the others send later.
    for _ in range(2):
        running = [
            subprocess.Popen(
                [sys.executable, "-m", "memtui", "team", "sync", "--json"],
                env=pulled.environment | home,
                cwd=pulled.folders.project,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            for home in homes
        ]
        assert not any(json.loads(one.communicate()[0])["projects"][0]["notices"] for one in running)
    wall, expected = time.perf_counter() - start, episodes + len(MEMBERS) * _NEW_SESSIONS
    wrong = abs(team.sql("owner", "SELECT count(*) FROM memtui.episodes")[0][0] - expected)
    for home in homes:
        with Memory(home=home["MEMTUI_HOME"], cwd=pulled.folders.project) as memory:
            wrong += abs(count(memory) - expected)
    detail = f"each has {expected:,} after two rounds, in {wall:.0f} s"
    report(f"episodes lost or doubled by {len(MEMBERS)} members at once", wrong, at_most=0, detail=detail)


def count(memory):
    return memory.scope.db.row("SELECT count(*) FROM episodes")[0]


def size(team):
    ana, bo = team.person("ana"), team.person("bo")
    histories.sync(ana.memory, "entire-cli")
    used = "SELECT pg_database_size(current_database()), (SELECT count(*) FROM memtui.episodes)"
    ((empty, _),) = team.sql("owner", used)
    pushed, pulled = (command(person, "team", "share", "--yes") for person in (ana, bo))
    team.sql("owner", "VACUUM ANALYZE")
    ((full, episodes),) = team.sql("owner", used)
    assert count(bo.memory) == episodes
    indexes = team.sql("owner", "SELECT pg_indexes_size('memtui.episodes')")[0][0]
    local = sum(file.stat().st_size for file in bo.folders.home.rglob("*") if file.is_file())
    report("server, kB an episode", (full - empty) / episodes / 1000, detail=f"{episodes:,} real episodes")
    report("of which indexes", indexes / episodes / 1000)
    report("a teammate's machine, kB an episode", local / episodes / 1000)
    for what, (wall, peak) in (("first push", pushed), ("first pull", pulled)):
        report(f"{what}, ms an episode", 1000 * wall / episodes, detail=f"peak {peak:.0f} MB")
    times = [
        seconds(lambda q=q: bo.team.search(q), 3) for q in ("test", "rewind checkpoint", "shadow branch")
    ]
    report("search, ms", 1000 * statistics.median(times))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["search", "sync"])
    parser.add_argument("--episodes", type=int, default=100_000)
    given = parser.parse_args()
    if reason := postgres.missing():
        sys.exit(f"This benchmark {reason}.")
    with world(), tempfile.TemporaryDirectory() as base, postgres.running(fsync="on") as server:
        prepare(server)
        for role in MEMBERS:
            server.sql(f"CREATE ROLE {role} LOGIN")
        print(server.sql("SELECT version()")[0][0].partition(" on ")[0], f"and {os.cpu_count()} cores")
        if "size" in given.parts:
            size(World(server, "history", Path(base, "history").resolve()))
        if {"search", "sync"} & set(given.parts):
            invented = invent(given.episodes // 10)
            teams = [
                fill(World(server, f"x{n}", Path(base, f"x{n}").resolve()), invented, n) for n in (1, 10)
            ]
            if "search" in given.parts:
                search(teams)
            if "sync" in given.parts:
                sync(teams, given.episodes)


if __name__ == "__main__":
    main()
