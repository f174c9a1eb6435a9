"""`memtui sync`, `projects` and `forget`."""

from __future__ import annotations

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memtui.cli.common import command, confirmed, json_option, open_memory, sync_with_team, widened_to_find
from memtui.cli.output import file_size, progress_bar, say, say_json, say_table, tell, warn
from memtui.config import absolute
from memtui.errors import BadInput, MemtuiError
from memtui.i18n import tr
from memtui.memory import Memory
from memtui.programs import noting_interrupt
from memtui.sync.report import Progress
from memtui.text.dates import local_minute, parse_time
from memtui.text.sanitize import counted, one_line
from memtui.trajectories.agents import AGENTS

if TYPE_CHECKING:
    from memtui.sync.forget import ForgetPlan
_DAYS = {"": 1, "d": 1, "w": 7, "m": 30, "y": 365}
_AGE = re.compile(
    r"(\d{1,6}(?:\.\d+)?)\s*(?:(d)(?:ays?)?|(w)(?:eeks?)?|(m)(?:onths?)?|(y)(?:ears?)?)?", re.I | re.A
)
_LISTED = 10


@command("sync", "memtui sync", "memtui sync runs.jsonl old-laptop/.claude", "memtui sync --rebuild")
@click.argument("paths", nargs=-1, type=click.Path(readable=False, path_type=Path))
@click.option("--rebuild", is_flag=True, help="Read the whole archive again and recreate the search index.")
@json_option
def sync(paths: tuple[Path, ...], rebuild: bool, as_json: bool) -> None:
    """Import what is new in the agents' logs, or in PATHS.

    A path is a log, a file of generic records, or a folder of either. Ctrl+C keeps what was done.
    """
    memory = open_memory()
    if notice := memory.importer.first_run_notice():
        tell(notice)
    waiting = cache(lambda: tell("Waiting for another sync to finish."))
    said = memory.losses()
    with _progress() as progress:
        report = memory.importer.sync(paths, rebuild=rebuild, progress=progress, waiting=waiting)
    for problem in (*report.problems, *report.notices):
        if problem not in said:
            warn(str(problem))
    others = (name for agent in AGENTS.values() for name in agent.variables if not name.startswith("XDG_"))
    for variable in () if paths else ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCLAW_STATE_DIR", *others):
        if (folder := os.environ.get(variable)) and not os.path.isdir(absolute(folder)):
            warn(f"{folder}: no such folder, though {variable} names it")
    if memory.settings.meaning.enabled:
        from memtui.cli.meaning import embed

        embed(memory)
    judged = _judge(memory)
    sync_with_team(memory)
    if as_json:
        say_json({**report._asdict(), "judged": judged})
    elif report.files or report.changed or paths:
        say(report.summary + (f" The model judged {counted(judged, 'episode')}." if judged else ""))
    else:
        say("No logs found. Looked in " + ", ".join(map(str, memory.importer.looked_in()[1:])) + ".")
    # The rest was imported, but a script should notice that something it named was not.
    named = {str(absolute(path)) for path in paths}
    if any(problem.file in named and problem.line is None for problem in report.problems):
        raise click.exceptions.Exit(BadInput.exit_code)


def _judge(memory: Memory) -> int:
    if not memory.settings.model.judge:
        return 0
    try:
        return memory.curator.judge_unknown()
    except MemtuiError as error:
        warn(f"The model stopped judging outcomes: {error}")
        return 0


@contextmanager
def _progress() -> Iterator[Progress]:
    """A bar on a terminal. The first Ctrl+C stops at the next safe point, and a second one at once."""
    interrupted = threading.Event()
    with ExitStack() as stack:

        @cache
        def start() -> Progress | None:
            stack.enter_context(noting_interrupt(interrupted))
            return stack.enter_context(progress_bar("Syncing", of_bytes=True))

        def progress(done: int, total: int) -> None:
            if show := start():
                show(done, total)
            if interrupted.is_set():
                tell("Stopping. What was imported is kept, and the next sync goes on from there.")
                raise KeyboardInterrupt

        yield progress


@command(
    "projects",
    "memtui projects",
    "memtui projects split ~/work/shop-template",
    "memtui projects join /home/ana/shop .",
    "memtui projects merge ~/old/shop ~/work/shop",
)
@click.argument("words", nargs=-1, metavar="[split CHECKOUT | join ONE OTHER | merge OLD NEW]")
@json_option
def projects(words: tuple[str, ...], as_json: bool) -> None:
    """List projects with their disk use, or split, join or merge them.

    Clones and worktrees of one repository are joined, and share their history. `split` takes a checkout out,
    and `join` puts in one that was missed. `merge` makes OLD part of NEW for good, after a move. Each is a
    path or a name.
    """
    if words and (words[0], len(words)) not in (("split", 2), ("join", 3), ("merge", 3)):
        raise click.UsageError("Give no arguments, or: split CHECKOUT, join ONE OTHER or merge OLD NEW")
    memory = open_memory()
    if not words:
        _list_projects(memory, as_json)
    elif words[0] == "split":
        _split(memory, words[1], as_json)
    else:
        (_join if words[0] == "join" else _merge)(memory, words[1], words[2], as_json)


def _list_projects(memory: Memory, as_json: bool) -> None:
    uses = memory.projects.list()
    for use in uses:
        if use.warning and use.project.key < min(use.shares_memory_with):
            warn(use.warning)
    if as_json:
        added = [{"project": u.project.key, "name": u.project.name, "warning": u.warning} for u in uses]
        say_json([u._asdict() | u.project._asdict() | more for u, more in zip(uses, added, strict=True)])
    elif not uses:
        tell("No projects yet; `memtui sync` finds them.")
    else:
        rows: list[tuple[object, ...]] = []
        for use in uses:
            name = use.project.key + " (here)" * use.current + " (excluded)" * use.excluded
            sizes = file_size(use.raw_bytes), file_size(use.disk_bytes)
            rows.append((name, use.trajectories, use.episodes, *sizes, local_minute(use.last_time)[:10]))
            for one in use.checkouts if len(use.checkouts) > 1 else ():
                name = f"· {one.key}" + f" ({one.remote})" * bool(one.remote)
                rows.append((name, one.trajectories, one.episodes, "", "", ""))
        say_table(["PROJECT", "LOGS", "EPISODES", "RAW", "ON DISK", "LAST"], rows)
        names = [use.project.name for use in uses if not use.excluded]
        unsure = {use.project.name for use in uses if not any(one.remote for one in use.checkouts)}
        for name in sorted(name for name in unsure if names.count(name) > 1):
            tell(
                f"{names.count(name)} projects are called {name}, and not all name a remote."
                " If they are one repository: memtui projects join ONE OTHER"
            )


def _split(memory: Memory, name: str, as_json: bool) -> None:
    key, left = memory.projects.find(name, may_be_new=True), memory.projects.split(name)
    if as_json:
        say_json({"project": key, "left": left})
    elif left:
        say(f"{key} is now a project of its own, apart from {', '.join(left)}.")
        tell("Later syncs keep it so; `memtui projects join` takes this back.")
    else:
        others = ", ".join(memory.scope.checkouts_of(key)[1:])
        say(f"{key} keeps its own worktrees and subfolders. To part with one, split that one: {others}")


def _join(memory: Memory, one: str, other: str, as_json: bool) -> None:
    keys = memory.projects.join(one, other)
    if as_json:
        say_json({"checkouts": keys})
    else:
        say(f"These checkouts now share their history: {', '.join(keys)}")
        tell("Each keeps its own notes; `memtui projects split` takes this back.")


def _merge(memory: Memory, old: str, new: str, as_json: bool) -> None:
    before = memory.at(memory.projects.find(old)).project
    moved = memory.projects.merge(old, new)
    after = memory.at(memory.projects.find(before.key)).project
    if as_json:
        say_json({"old": before.key, "new": after.key, "trajectories": moved})
        return
    count = counted(moved, "trajectory", "trajectories")
    say(f"Merged {before.key} into {after.key}: {count} moved, and later ones will follow.")
    if before.memory_dir != after.memory_dir and os.path.isdir(before.memory_dir):
        tell(f"The notes in {before.memory_dir} were not moved; --dir opens them.")


@command(
    "forget",
    "memtui forget 3fa85f64",
    "memtui forget --project old-shop",
    "memtui --all forget --older-than 1y --yes",
)
@click.argument("ids", nargs=-1)
@click.option("--project", metavar="PROJECT", help="Every trajectory of this checkout, by path or name.")
@click.option(
    "--older-than", metavar="AGE", help="Those idle for so long: 90d, 12w, 6m, 1y, or since a date."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only say what would be erased.")
@json_option
def forget(
    ids: tuple[str, ...], project: str | None, older_than: str | None, yes: bool, dry_run: bool, as_json: bool
) -> None:
    """Erase trajectories for good, by id, project or age.

    Their subagents and everything derived from them go too, and sync does not bring them back. Notes and the
    agents' own files stay. This cannot be undone.
    """
    memory = open_memory()
    if not dry_run:
        memory.require_writable()
    for id in ids:
        memory = widened_to_find(memory, id)
    days = None if older_than is None else _days(older_than)
    plan = memory.forgetting.plan(ids, project=project, older_than=days)
    going = (
        f"{counted(len(plan.trajectories), 'trajectory', 'trajectories')} ({file_size(plan.size)} of logs)"
    )
    if plan.trajectories and (dry_run or not yes):
        _list_forgotten(plan)
    if plan.trajectories and not dry_run:
        if not yes and not confirmed(f"Erase {going} for good?"):
            tell(
                "Nothing was erased."
                + ("" if sys.stdin.isatty() else " Give --yes to erase without being asked.")
            )
            raise click.exceptions.Exit(1)
        if sys.stderr.isatty():
            tell("Erasing. The search index is written afresh, which takes a while in a large store.")
        memory.forgetting.forget(plan)
        sync_with_team(memory)
    if as_json:
        say_json({**plan._asdict(), "erased": bool(plan.trajectories) and not dry_run})
    elif not plan.trajectories:
        say("No trajectory matches, so nothing was erased.")
    else:
        _report_forgotten(
            plan,
            f"Would erase {going}." if dry_run else f"Erased {going}. The agents' own files are untouched.",
        )
    if plan.project is not None and not as_json:
        _name_other_checkouts(memory, plan.project)


def _name_other_checkouts(memory: Memory, key: str) -> None:
    """A join may be wrong and erasing is for good, so `--project` reaches only the checkout that it names."""
    keys = memory.scope.checkouts_of(key)[1:]
    every = (one for use in memory.projects.list() for one in use.checkouts)
    if staying := [one.key for one in every if one.trajectories and one.key in keys]:
        say("The logs of its other checkouts stay until you name them too:")
        say("\n".join(f"  {other}" for other in staying))


def _list_forgotten(plan: ForgetPlan) -> None:
    for each in plan.trajectories[:_LISTED]:
        tell(f"  {each.id}  {local_minute(each.time)}  {one_line(each.title, 60)}")
    if len(plan.trajectories) > _LISTED:
        tell(f"  and {len(plan.trajectories) - _LISTED:,} more")


def _report_forgotten(plan: ForgetPlan, summary: str) -> None:
    say(summary)
    if any(each.author for each in plan.trajectories):
        say(tr("What came from the team is erased on this machine only, and is not pulled again."))
    if plan.notes:
        say("These notes cite them, and stay as they are:")
        say("\n".join(f"  {note.path}" for note in plan.notes))
    if plan.forks:
        say("These related logs stay, and repeat some of the same records:")
        say("\n".join(f"  {fork.id}  {one_line(fork.title, 60)}" for fork in plan.forks))
    if plan.recipients:
        say("These later logs stay, and hold payloads that quote them:")
        say("\n".join(f"  {log.id}  {one_line(log.title, 60)}" for log in plan.recipients))
    if plan.project is not None:
        say("Its new sessions will still be copied, unless sync.exclude in config.toml names it.")


def _days(age: str) -> float:
    if (moment := parse_time(age)) is not None:
        return max(datetime.now().timestamp() - moment, 0) / 86_400
    if not (match := _AGE.fullmatch(age.strip())):
        raise BadInput(f"--older-than takes an age such as 90d, 12w, 6m or 1y, or a date, not {age!r}")
    return float(match[1]) * _DAYS["".join(filter(None, match.groups()[1:])).lower()]
