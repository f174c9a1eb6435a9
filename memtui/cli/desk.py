"""`memtui today`, `sessions` and `resume`."""

from __future__ import annotations

import sys
import time
from collections.abc import Sequence
from typing import Any

import click

from memtui.cli.common import command, json_option, open_memory, widened_to_find
from memtui.cli.output import say, say_json, say_table, tell
from memtui.curator.fixes import KnownFix
from memtui.desk import resume as resuming
from memtui.desk.left_off import briefing, left_off
from memtui.desk.today import GIVEN_DAYS, Day, Today, Worked, gather
from memtui.desk.visits import record_visit
from memtui.errors import BadInput
from memtui.i18n import later, localized, tr, trn
from memtui.text.bars import bars
from memtui.text.dates import local_minute
from memtui.text.sanitize import one_line
from memtui.trajectories.sessions import Session

_LISTED = 5
_EARLIER = 3
_SESSION_HEADINGS = [
    "ID",
    later("WHEN"),
    later("AGENT"),
    later("BRANCH"),
    later("MIN"),
    later("OUTCOME"),
    later("TITLE"),
]
_SPARE = ("BRANCH", "MIN", "AGENT")


@command("today", "memtui today", "memtui --all today --json")
@json_option
def today(as_json: bool) -> None:
    """Show what waits, and what is new since your last visit.

    It reads what has been synced. Printing to a terminal counts as a visit; a pipe or --json does not.
    """
    memory, now = open_memory(), time.time()
    found = gather(memory, now)
    if as_json:
        say_json(_described(found))
        return
    if not memory.importer.has_synced:
        tell("No logs have been imported yet; run `memtui sync` first.")
    say(_headline(found))
    for section in (_say_waiting, _say_sessions, _say_errors, _say_given, _say_weeks):
        section(found)
    if sys.stdout.isatty():
        record_visit(memory, now)


def _headline(found: Today) -> str:
    new, (day, _, clock) = trn(found.new_sessions, "session"), local_minute(found.since).partition(" ")
    if found.since is None:
        news = tr("{new} in the last week", new=new) if found.new_sessions else tr("Nothing new this week.")
    elif found.new_sessions:
        news = tr("{new} since {day} {clock}", new=new, day=day, clock=clock)
    else:
        news = tr("Nothing new since {day} {clock}.", day=day, clock=clock)
    needs = [tr("{n} unfinished", n=found.unfinished)] * bool(found.unfinished)
    needs += [tr("{n} waiting for a decision", n=found.waiting)] * bool(found.waiting)
    return " · ".join([news.removesuffix(".") if needs else news, *needs])


def _say_waiting(found: Today) -> None:
    rows = [(one.id, str(one.action), one.text) for one in found.proposals[:_LISTED]]
    rows += [("note", one.kind, one.file) for _, one in found.changed[:_LISTED]]
    _say_section(
        tr("Waiting for a decision") + " (memtui queue, memtui review)",
        ["ID", later("CHANGE"), later("WHAT")],
        rows,
    )


def _say_sessions(found: Today) -> None:
    new = [each for each in found.sessions if each.new]
    rows = [_session_row(each.session, each.unfinished) for each in new or found.sessions[:_EARLIER]]
    title = tr("New sessions") if new else tr("Earlier sessions")
    _say_section(f"{title} (memtui resume ID)", _SESSION_HEADINGS, rows)
    if found.new_sessions > len(new):
        say(tr("{n} more", n=found.new_sessions - len(new)) + " (memtui sessions)")


def _say_errors(found: Today) -> None:
    rows = [
        (one.episode, one.sessions, one.fix.error, one.fix.remedy or tr("none seen")) for one in found.errors
    ]
    _say_section(
        tr("Errors that keep coming back") + " (memtui show ID)",
        ["ID", later("SESSIONS"), later("ERROR"), later("FIX")],
        rows,
    )


def _say_given(found: Today) -> None:
    cost = tr("{tokens} in {n} days", tokens=trn(found.tokens, "token"), n=GIVEN_DAYS)
    rows = [(one.id, local_minute(one.time), one.tokens, one.task) for one in found.given[:_LISTED]]
    title = f"{tr('Given to agents')}: {cost} (memtui rate)"
    _say_section(title, ["ID", "WHEN", later("TOKENS"), later("FOR")], rows)


def _say_weeks(found: Today) -> None:
    weeks = [found.days[at : at + 7] for at in range(0, len(found.days), 7)]
    chart = bars([day.episodes for day in found.days])[0].replace(" ", "·")
    rows = [(week[0].date, chart[at * 7 : at * 7 + 7], *_totals(week)) for at, week in enumerate(weeks)]
    _say_section(
        tr("Recent weeks"),
        [later("FROM"), later("BY DAY"), later("EPISODES"), later("SUCCEEDED"), later("FAILED")],
        rows,
    )


def _totals(days: Sequence[Day]) -> list[int]:
    return [sum(column) for column in zip(*(day[1:] for day in days), strict=True)]


def _say_section(title: str, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        say(f"\n{title}")
        say_table([*map(tr, headings)], rows, [tr(name) for name in _SPARE if name in headings])


def _session_row(session: Session, unfinished: str = "") -> tuple[object, ...]:
    outcome = "unfinished" if unfinished else session.outcome.result
    minutes, branch = max(round(session.seconds / 60), 1), one_line(session.branch, 24)
    return session.id, local_minute(session.last_time), session.agent, branch, minutes, outcome, session.title


def _described(found: Today) -> dict[str, Any]:
    def worked(each: Worked) -> dict[str, Any]:
        return {**_facts(each.session), "new": each.new, "unfinished": each.unfinished or None}

    def error(known: KnownFix) -> dict[str, Any]:
        told = {name: getattr(known.fix, name) for name in ("error", "command", "how", "remedy")}
        return told | {name: getattr(known, name) for name in ("sessions", "episode", "project", "author")}

    proposal, payload = ("id", "project", "action", "text"), ("id", "time", "moment", "via", "task", "tokens")
    return {
        "since": found.since,
        "proposals": [{name: getattr(one, name) for name in proposal} for one in found.proposals],
        "changed_notes": [{"project": key, "file": one.file, "kind": one.kind} for key, one in found.changed],
        "new_sessions": found.new_sessions,
        "sessions": [*map(worked, found.sessions)],
        "errors": [*map(error, found.errors)],
        "given": [{name: getattr(one, name) for name in payload} for one in found.given],
        "tokens": found.tokens,
        "days": found.days,
    }


def _facts(session: Session) -> dict[str, Any]:
    episodes = [{"id": one.id, "title": one.title, "outcome": one.outcome} for one in session.episodes]
    return {**session._asdict(), "episodes": episodes}


@command("sessions", "memtui sessions", "memtui sessions checkpoint --json")
@click.argument("words", nargs=-1)
@json_option
def sessions(words: tuple[str, ...], as_json: bool) -> None:
    """List sessions by title, the last one worked in first.

    WORDS keep those that have them all in their title, branch or episodes' titles.
    """
    every = open_memory().trajectories.sessions()
    found = [one for one in every if one.asked and one.matches(words)]
    if as_json:
        say_json([*map(_facts, found)])
    elif any(one.author for one in found):
        rows = ((one.author, *_session_row(one)) for one in found)
        say_table(["AUTHOR", *_SESSION_HEADINGS], rows, _SPARE)
    elif found:
        say_table(_SESSION_HEADINGS, map(_session_row, found), _SPARE)
    else:
        tell("No session matches." if words else "No sessions here; `memtui sync` imports new logs.")


@command(
    "resume", "memtui resume 3fa85f64", "memtui resume 3fa85f64 --print", "memtui resume 3fa8 --left-off"
)
@click.argument("id")
@click.option("--print", "only_print", is_flag=True, help="Print the command, and do not run it.")
@click.option("--left-off", "for_another", is_flag=True, help="Print where it left off, for any other agent.")
@json_option
def resume(id: str, only_print: bool, for_another: bool, as_json: bool) -> int:
    """Reopen a session in its own agent and folder.

    ID is that of a session, an episode or a subagent; its start will do. A log that the agent has deleted is
    first put back from the archive, also with --print and --json, which run nothing.
    """
    memory = widened_to_find(open_memory(), id)
    session = memory.trajectories.session(id)
    if for_another:
        left = left_off(memory.trajectories, session, time.time())
        text = briefing(session, left)
        if as_json:
            say_json({"id": session.id, "unfinished": left.unfinished or None, "text": text})
        else:
            say(text)
        return 0
    runs = not (only_print or as_json)
    try:
        reopening = resuming.plan(memory, session)
        if runs:
            reopening.program()
    except resuming.CannotResume as error:
        message = tr(
            "cannot resume {id}: {why}. `memtui resume {id} --left-off` prints where it left off",
            id=session.id,
            why=localized(error),
        )
        raise BadInput(message) from None
    if restored := resuming.put_back(memory, reopening):
        tell(tr("The deleted log is back from the archive: {log}", log=restored))
    if as_json:
        where = {"folder": reopening.folder, "command": reopening.command, "restored": restored}
        say_json({"id": session.id, "agent": session.agent, "session": session.session, **where})
    elif only_print:
        say(reopening.shell_line)
    else:
        tell(reopening.shell_line)
        code = reopening.run()
        return code if code >= 0 else 128 - code  # as a shell reports a signal
    return 0
