"""How much of a large OpenCode database a sync reads when one session has changed. Needs Linux."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from memtui import Memory
from tests.benchmarks.harness import report, world
from tests.other_logs import OpenCodeLog

SESSIONS, CALLS, OUTPUT = 500, 25, "a line of a long listing\n" * 3_200
INDEXES = ("message (session_id, time_created, id)", "part (message_id, id)", "part (session_id)")


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def main():
    with world() as folders, Memory() as memory:
        for number in range(SESSIONS):
            log = OpenCodeLog(folders.project).prompt(f"list the orders of shop {number}")
            for _ in range(CALLS):
                log.run("ls orders", OUTPUT)
            path = log.save(folders.user)
            with closing(sqlite3.connect(path)) as db:
                for at, index in enumerate(INDEXES):
                    db.execute(f"CREATE INDEX IF NOT EXISTS index{at} ON {index}")
        size, start = path.stat().st_size, time.process_time()
        assert memory.sync().added == SESSIONS
        first = time.process_time() - start
        log.prompt("now count them").reply("Many.").save(folders.user)
        before, start = bytes_read(), time.process_time()
        assert memory.sync().updated == 1
        read, took = bytes_read() - before, time.process_time() - start
        detail = f"{read / 1e6:.0f} of {size / 1e6:.0f} MB, in {took:.2f} s of CPU; first sync {first:.0f} s"
        report(
            "bytes read after one more turn, of the database's size", read / size, at_most=0.1, detail=detail
        )


if __name__ == "__main__":
    main()
