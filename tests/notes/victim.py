"""Run a change in a forked process that is killed just before its Nth write, for each N read from stdin.

Writes are counted by wrapping the system calls from outside, so the product has no hook for this.
"""

import os
import signal
import sqlite3
import sys
from itertools import count

from memtui import Memory


def kill_at(point):
    writes = count()

    def step(*_):
        if next(writes) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    def counted(call):
        def wrapper(*args, **options):
            step()
            return call(*args, **options)

        return wrapper

    for name in ("write", "fsync", "chmod", "replace", "unlink", "mkdir", "rmdir", "symlink"):
        setattr(os, name, counted(getattr(os, name)))
    connect = sqlite3.connect

    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(lambda sql: sql == "COMMIT" and step())
        return connection

    sqlite3.connect = traced


def plan_for(memory, action):
    notes = memory.notes
    if action == "create":
        return notes.plan_create("First", "The first note")
    return notes.plan_create(
        "New", "Text", on=notes.plan_prune("reply-language", on=notes.plan_rename("test-first", "Other"))
    )


def act(action):
    memory = Memory()
    if action == "undo":
        memory.history.undo()
    elif action == "recover":
        memory.history.recover()
    else:
        memory.history.apply(plan_for(memory, action))


def main():
    import frontmatter  # noqa: F401  Loaded once here, and not by every child.

    import memtui.notes.notebook
    import memtui.notes.reshape  # noqa: F401

    for line in sys.stdin:
        action, point = line.split()
        child = os.fork()
        if child == 0:
            kill_at(int(point))
            act(action)
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    main()
