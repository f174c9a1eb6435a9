"""`memtui hook`: what a client runs when a session starts, a task arrives, a command fails or a turn ends.

It stands between the user and their agent, so whatever happens it exits 0, on time, and prints either a
whole payload or nothing. Exit code 2 would erase the prompt.

Codex also runs it after every tool call, so the rest of memtui is imported only once there is work to do.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from memtui.agents.deadline import Deadline
from memtui.agents.failures import TOOL_END, TOOL_FAILED, failed_command

if TYPE_CHECKING:
    from pathlib import Path

    from memtui.agents.hook_log import HookLog
    from memtui.curator.types import Payload
    from memtui.memory import Memory
    from memtui.store.handovers import HandoverMoment

Event = dict[str, Any]

SESSION_START = "SessionStart"
SUBAGENT_START = "SubagentStart"
PROMPT = "UserPromptSubmit"
TURN_END = "Stop"
TURN_FAILED = "StopFailure"
SUBAGENT_END = "SubagentStop"
SESSION_END = "SessionEnd"
PROBE = "MemtuiProbe"  # sent by `memtui doctor`, never by a client
SWITCH = "MEMTUI_HOOK"

# Each moment has a switch of the same name in `[hook]`.
MOMENTS: dict[str, HandoverMoment] = {
    SESSION_START: "start",
    SUBAGENT_START: "start",
    PROMPT: "task",
    TOOL_FAILED: "failure",
    TOOL_END: "failure",
}
_ENDS = (TURN_END, TURN_FAILED, SUBAGENT_END, SESSION_END)

# Unless their settings say otherwise, Codex gives the end of a session 1 s and Claude Code 1.5 s.
SESSION_END_SECONDS = 0.8
_SECONDS_TO_READ_SETTINGS = 2.0
_STORE_PATIENCE = 0.1
_WRITER_PATIENCE = 0.4
_BACKLOG = 20
_SENT_AS = "memtui_sent_as"  # in a translated event: the client's own name for it
_LARGEST_EVENT = 64_000_000


class HookFlags(NamedTuple):
    home: str | None = None
    dir: str | None = None
    all: bool = False
    read_only: bool = False
    client: str = ""  # one whose events are not in Claude Code's form, or cannot be told from it
    unknown: tuple[str, ...] = ()


def main(args: Sequence[str]) -> None:
    """Answer the event on stdin. Past the deadline this ends the process instead of returning."""
    if switched_off():
        return
    flags = parse_flags(args)
    event: Event = {}
    # Even the fault log may be out of reach.
    with (
        suppress(BaseException),
        Deadline(_SECONDS_TO_READ_SETTINGS, lambda: _log(flags, event).overrun()) as deadline,
    ):
        try:
            if flags.unknown:
                raise _bad_input(f"the hook does not take {flags.unknown[0]}")
            event = _understood(_read_event(), flags.client)
            # A payload that cannot be logged could be injected twice.
            if event and _needs_memory(event) and not flags.read_only:
                _serve(flags, event, deadline)
        except BaseException as error:
            _log(flags, event).fault(error)


def respond(memory: Memory, event: Event, now: float | None = None) -> Payload | None:
    """The payload for an event, if any, which is logged as handed over. With `now`, as of that time."""
    payload = _answer(memory, event, now, None)
    memory.handovers.flush(at_least=_BACKLOG)
    return payload


def switched_off() -> bool:
    return os.environ.get(SWITCH, "").strip().lower() in ("off", "0", "false", "no")


def parse_flags(args: Sequence[str]) -> HookFlags:
    found: dict[str, Any] = {"unknown": ()}
    rest = iter(args)
    for arg in rest:
        name, _, value = arg.partition("=")
        if arg in ("--all", "--read-only"):
            found[arg[2:].replace("-", "_")] = True
        elif name in ("--home", "--dir", "--client") and (value := value or next(rest, "")):
            found[name[2:]] = value
        else:
            found["unknown"] += (name,)
    return HookFlags(**found)


def _understood(event: Event, client: str) -> Event:
    """The event in Claude Code's form. Empty if it is not to be answered."""
    if client:
        from memtui.agents.dialects import translated

        known = translated(event, client)
        return known | {_SENT_AS: event.get("hook_event_name", "")} if known else {}
    # Cursor and Copilot CLI run the hooks in Claude Code's settings, but do not take Claude Code's answer. A
    # payload would be logged as handed over, and then be kept from the hook that is installed for them.
    from_copilot = "timestamp" in event and "COPILOT_PROJECT_DIR" in os.environ
    return {} if from_copilot or "cursor_version" in event or "workspace_roots" in event else event


def _needs_memory(event: Event) -> bool:
    name = _text(event, "hook_event_name")
    if MOMENTS.get(name) == "failure":
        return failed_command(event) is not None
    if name == SUBAGENT_END:
        # Claude Code sends it after a compaction too, for a log that does not exist.
        return os.path.isfile(_named_log(event))
    return name in MOMENTS or name in _ENDS or name == PROBE


def _serve(flags: HookFlags, event: Event, deadline: Deadline) -> None:
    name, cwd = _text(event, "hook_event_name"), _text(event, "cwd")
    if name == SESSION_END:
        deadline.move(SESSION_END_SECONDS)
    from memtui.memory import Memory
    from memtui.projects import is_excluded

    with Memory(flags.dir, flags.home, all=flags.all, cwd=cwd, patience=_STORE_PATIENCE) as memory:
        settings = memory.settings
        if not settings.hook.enabled:
            return
        if name == SESSION_END:
            deadline.move(min(settings.hook.deadline, SESSION_END_SECONDS))
        else:
            deadline.move(settings.hook.deadline)
        if name == PROBE:
            memory.curator.curate("check that the hook can search", curator="offline")
            _print({"home": str(memory.locations.home)})
        elif any(is_excluded(path, settings.sync.exclude) for path in (memory.project.key, cwd)):
            return
        elif name in _ENDS:
            _archive(memory, event, deadline)
        else:
            if name == PROMPT:
                _log(flags, event).called_by(_client(event))
            # A commit would keep the user waiting for the disk. The end of the turn does it, if that comes.
            if _answer(memory, event, None, deadline):
                memory.handovers.flush(at_least=_BACKLOG)


def _answer(memory: Memory, event: Event, now: float | None, deadline: Deadline | None) -> Payload | None:
    """Choose a payload and log it. With the process's `deadline`, print it too."""
    name = _text(event, "hook_event_name")
    if (moment := MOMENTS.get(name)) is None:
        return None
    session, subagent = _text(event, "session_id"), _text(event, "agent_id", optional=name != SUBAGENT_START)
    seconds = memory.settings.hook.deadline if deadline is None else deadline.left
    patience = min(_WRITER_PATIENCE, seconds / 2)
    if name == SESSION_START and event.get("source") in ("compact", "clear"):
        memory.handovers.drop_context(session, subagent, now, patience)
    if not getattr(memory.settings.hook, moment):
        return None
    payload = _payload(memory, event, moment, session, subagent, now)
    # Writers hold the store for moments. One that goes on may be erasing the very sources of this payload.
    if payload is None or not memory.handovers.can_flush(patience):
        return None
    from memtui.store.locks import lock

    # A hook that is installed for both the user and the project runs twice at once, so look again.
    with lock(memory.locations.home, "handover", patience=seconds):
        if memory.handovers.repeats(payload, session, subagent, moment, now):
            return None
        with deadline.held_off() if deadline else nullcontext():
            memory.handovers.keep_pending(payload, session, "hook", at=now, moment=moment, subagent=subagent)
            if deadline:
                _print(_reply(event, payload.text))
    return payload


def _reply(event: Event, text: str) -> Event:
    if _SENT_AS in event:
        from memtui.agents.dialects import answer

        return answer(event["client"], event[_SENT_AS], text)
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": text}}


def _payload(
    memory: Memory, event: Event, moment: HandoverMoment, session: str, subagent: str, now: float | None
) -> Payload | None:
    if (client := _client(event)) not in ("claude", "openclaw"):
        memory = memory.for_agent(client)
    if moment == "failure":
        failure = failed_command(event)
        # A subagent does not know what its parent has just fixed.
        return memory.fixes.for_failure(*failure, "" if subagent else session, now) if failure else None
    given = memory.handovers.in_context(session, subagent, moment, now)
    if moment == "start":
        # A resumed session still holds its brief, and a fork holds its parent's.
        if given or event.get("source") == "fork":
            return None
        continued = event.get("source") in ("resume", "compact")
        return memory.briefs.write(session, subagent=bool(subagent), continued=continued, now=now)
    from memtui.trajectories.speakers import task_words

    prompt = task_words(_text(event, "prompt", optional=True))
    return memory.curator.for_prompt(prompt, session, given, now) if prompt else None


def _archive(memory: Memory, event: Event, deadline: Deadline) -> None:
    from pathlib import Path

    log = Path(named) if (named := _named_log(event)) else _unnamed_log(memory, event)
    if log is not None:
        # Stop short of the deadline, so that what was read can still be committed.
        session = "" if _client(event) in ("claude", "codex") else _text(event, "session_id")
        memory.importer.sync_log(log, deadline.end - deadline.left / 2, session=session)
        if memory.settings.hook.upkeep and memory.importer.needs_upkeep():
            from memtui.agents import upkeep

            upkeep.start(memory.locations.home)
    memory.handovers.flush()


def _named_log(event: Event) -> str:
    key = "agent_transcript_path" if event["hook_event_name"] == SUBAGENT_END else "transcript_path"
    named = _text(event, key, optional=True)
    return named and os.path.join(_text(event, "cwd"), os.path.expanduser(named))


def _unnamed_log(memory: Memory, event: Event) -> Path | None:
    """Find a log that the event does not name. Codex's has the session id at the end of its file name."""
    if _SENT_AS in event:
        from memtui.agents.dialects import unnamed_log

        return unnamed_log(event["client"], _text(event, "session_id"), memory.locations)
    ending = f"-{_text(event, 'session_id')}.jsonl"
    for folder, folders, files in os.walk(memory.locations.codex / "sessions"):
        folders.sort(reverse=True)
        for name in files:
            if name.endswith(ending):
                return memory.locations.codex / folder / name
    return None


def _client(event: Event) -> str:
    if _SENT_AS in event or event.get("client") == "openclaw":
        return str(event["client"])
    return "codex" if "turn_id" in event else "claude"


def _read_event() -> Event:
    if sys.stdin.isatty():
        print("memtui hook is run by a coding agent; see `memtui hook --help`.", file=sys.stderr)
        raise _bad_input("the hook was run in a terminal")
    data = sys.stdin.buffer.read(_LARGEST_EVENT)
    try:
        event = json.loads(_decoded(data))
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise _bad_input("the hook's input is " + ("not a JSON object" if data.strip() else "empty"))
    return event


def _decoded(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        return data.decode(json.detect_encoding(data))
    from memtui.text.encoding import decode

    return decode(data).text


def _text(event: Event, key: str, *, optional: bool = False) -> str:
    value = event.get(key)
    if isinstance(value, str) and value.strip():
        return value if key == "cwd" else value.strip()
    if optional:
        return ""
    raise _bad_input(f"the hook's input has no {key}")


def _bad_input(message: str) -> Exception:
    from memtui.errors import BadInput

    return BadInput(message)


def _log(flags: HookFlags, event: Event) -> HookLog:
    from memtui.agents.hook_log import HookLog
    from memtui.config import find_locations

    name = event.get("hook_event_name")
    known = name in (*MOMENTS, *_ENDS, PROBE)
    return HookLog(None if flags.read_only else find_locations(flags.home).home, str(name) if known else "-")


def _print(answer: object) -> None:
    sys.stdout.write(json.dumps(answer) + "\n")
    sys.stdout.flush()
