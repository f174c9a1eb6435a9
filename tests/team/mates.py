"""Teammates' homes, and their sessions carried across with no server."""

from memtui import Memory
from memtui.team.incoming import Arrival
from memtui.team.sessions import SharedSessions
from tests.logs import ClaudeLog


def shared(memory):
    return SharedSessions(memory.scope, memory.index)


def log_of(member, **options):
    """A session in the member's own checkout, which is not on this machine."""
    return ClaudeLog(f"/home/{member}/shop", **options)


def arrivals_from(memory, member, own=False):
    sessions = shared(memory)
    return [
        Arrival(member, "laptop", each.id, sessions.export(each.key).parts, own) for each in sessions.own()
    ]


def arrivals(folders, member, *logs, own=False):
    """What `member` would share after a sync of these logs."""
    base = folders.home.parent / "mates" / member
    paths = [log.write(base / "claude") for log in logs]
    with Memory(home=base / "memtui") as theirs:
        theirs.sync(paths)
        return arrivals_from(theirs.at(logs[0].cwd), member, own)


def receive(memory, received):
    sessions = shared(memory)
    added = sessions.add(received)
    sessions.index()
    return added


def teammate(memory, folders, member, *logs, own=False):
    added = receive(memory, arrivals(folders, member, *logs, own=own))
    assert not added.problems
    return added
