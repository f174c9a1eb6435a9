"""`memtui team`, and the team's part in a sync."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import click

from memtui.cli import team_notes
from memtui.cli.common import Command, command, confirmed, global_options, json_option, open_memory
from memtui.cli.output import progress_bar, say, say_json, tell, warn
from memtui.errors import BadInput
from memtui.memory import Memory
from memtui.team.reports import SharePlan, ShareStatus, Status, TeamReport
from memtui.text.dates import local_minute
from memtui.text.sanitize import counted, one_line

_LISTED = 10
_STATES = {
    "shared": "",
    "lost": "you may no longer read it",
    "ending": "unshared, but the server is yet to hear",
}


class TeamCommands(Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    "team",
    cls=TeamCommands,
    invoke_without_command=True,
    examples=[
        "memtui team join postgresql://ana@db.example.com/memtui",
        "memtui team share",
        "memtui team status",
    ],
)
@global_options(hidden=True)
@click.pass_context
def team(ctx: click.Context) -> None:
    """Share projects with a team, through PostgreSQL."""
    if ctx.invoked_subcommand is None:
        _say_status(open_memory().team.status())


@command(
    "init",
    "memtui team init postgresql://owner@db.example.com/memtui --member ana bo",
    "memtui team init service=memtui --remove bo",
)
@click.argument("words", nargs=-1, required=True, metavar="URL")
@click.option("--member", multiple=True, metavar="ROLE...", help="Add these database roles to the team.")
@click.option("--remove", multiple=True, metavar="ROLE", help="Take this role out of the team.")
@json_option
def _init(words: tuple[str, ...], member: tuple[str, ...], remove: tuple[str, ...], as_json: bool) -> None:
    """Set a database up for a team, as its owner.

    Repeat it to add members, and after an upgrade.
    """
    url = [word for word in words if "=" in word or ":" in word]
    roles = [word for word in words if word not in url]
    if roles and url and (remove or not member):
        raise BadInput("give one URL, --member before the roles to add, and --remove before each to remove")
    made = open_memory().team.init(" ".join(url), [*member, *roles], remove)
    if as_json:
        say_json(made)
        return
    say(f"The team is ready, with schema {made.schema}. Members: {', '.join(made.members)}.")
    if not made.pgvector:
        tell("The database lacks pgvector, so `search --team` goes by words alone.")
    tell("Each member runs `memtui team join URL` with their own role.")


@command("join", "memtui team join 'postgresql://ana@db.example.com/memtui?sslmode=verify-full'")
@click.argument("words", nargs=-1, required=True, metavar="URL")
@json_option
def _join(words: tuple[str, ...], as_json: bool) -> None:
    """Join a team, as your own database role.

    The password belongs in ~/.pgpass or PGPASSWORD, and is never stored.
    """
    own = open_memory().team
    joined = own.join(" ".join(words))
    if own.had_password:
        warn("the URL's password was not stored; put it in ~/.pgpass or PGPASSWORD for later commands")
    if as_json:
        say_json(joined)
    else:
        say(f"Joined as {joined.role}.")
        tell("Nothing leaves this machine until you run `memtui team share` in a project.")


@command("share", "memtui team share", "memtui team share --only bo --only cy --yes")
@click.option("--only", multiple=True, metavar="ROLE", help="Limit the project to you and this member.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only say what would leave this machine.")
@json_option
def _share(only: tuple[str, ...], yes: bool, dry_run: bool, as_json: bool) -> None:
    """Share this project, and receive the others' work on it.

    It shows what would leave this machine, and then asks.
    """
    memory = _imported()
    plan = memory.team.plan(only)
    if dry_run and as_json:
        say_json(plan)
        return
    _tell_plan(plan, None if dry_run else _LISTED)
    if dry_run:
        return
    if not yes and not confirmed("Share it?"):
        tell(
            "Nothing was shared."
            + ("" if sys.stdin.isatty() else " Give --yes to share without being asked.")
        )
        raise click.exceptions.Exit(1)
    with progress_bar("Sharing") as progress:
        report = memory.team.share(only, progress)
    _say_report(report, as_json, f"{plan.remote} is shared.")


@command("sync", "memtui team sync")
@json_option
def _sync(as_json: bool) -> None:
    """Send and receive what is new in the shared projects."""
    memory = _imported()
    with progress_bar("Syncing with the team") as progress:
        report = memory.team.sync(progress)
    is_sharing = any(one.state != "ended" for one in report.projects)
    _say_report(
        report,
        as_json,
        "Nothing new." if is_sharing else "No project is shared; `memtui team share` does that.",
    )


@command("status", "memtui team status --json")
@json_option
def _status(as_json: bool) -> None:
    """Show the server, the members and the shared projects."""
    (say_json if as_json else _say_status)(open_memory().team.status())


@command("private", "memtui team private 3fa85f64", "memtui team private --undo 3fa85f64")
@click.argument("ids", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Let them be shared again.")
@json_option
def _private(ids: tuple[str, ...], undo: bool, as_json: bool) -> None:
    """Keep sessions from the team, and erase what was sent."""
    memory = open_memory()
    memory.sync()
    roots = [memory.team.keep_private(id, not undo) for id in ids]
    if as_json:
        say_json({"sessions": roots, "private": not undo})
    else:
        say("\n".join(f"{root} is {'no longer ' * undo}private." for root in roots))
    sync_too(memory)


@command("limit", "memtui team limit bo cy", "memtui team limit --everyone")
@click.argument("roles", nargs=-1)
@click.option("--everyone", is_flag=True, help="Lift the limit.")
@json_option
def _limit(roles: tuple[str, ...], everyone: bool, as_json: bool) -> None:
    """Let only you and these members read this project."""
    if bool(roles) == everyone:
        raise BadInput("name the members who may read this project, or give --everyone")
    readers = open_memory().team.limit(None if everyone else roles)
    if as_json:
        say_json({"readers": readers})
    else:
        say(f"This project is read by {_readers(readers)}.")


@command("unshare", "memtui team unshare")
@json_option
def _unshare(as_json: bool) -> None:
    """Erase your work on this project from the server.

    The others lose it at their next sync, and theirs is erased from this machine. Your own history stays.
    """
    report = open_memory().team.unshare()
    if report.problem:
        warn(f"the next sync erases it from the server: {report.problem}")
    _say_report(report, as_json, "This project is no longer shared.")


@command("leave", "memtui team leave")
@click.option("--force", is_flag=True, help="Leave though the server cannot be told of erasures.")
@json_option
def _leave(force: bool, as_json: bool) -> None:
    """Stop syncing, and erase the others' work from this machine.

    Your decisions and ratings go. Your sessions and team notes stay, unless you unshare first.
    """
    erased = open_memory().team.leave(force=force)
    if as_json:
        say_json({"erased_here": erased})
    else:
        say("Left the team. The others' work was erased here; your sessions and team notes stay with them.")


for _each in (_init, _join, _share, _sync, _status, _private, _limit, _unshare, _leave, *team_notes.COMMANDS):
    team.add_command(_each)


def sync_too(memory: Memory) -> TeamReport:
    """The team's part in another command, which goes on whatever becomes of this."""
    with progress_bar("Syncing with the team") as progress:
        report = memory.team.sync_if_joined(progress)
    if report.problem:
        warn(f"not synced with the team: {report.problem}")
    for notice in report.notices:
        warn(notice)
    for summary in filter(None, (one.summary for one in report.projects)):
        tell(summary)
    return report


def _imported() -> Memory:
    """With the latest logs, so that what is sent is current."""
    memory = open_memory()
    if memory.team.membership and not memory.read_only:
        if notice := memory.importer.first_run_notice():
            tell(notice)
        with progress_bar("Syncing", of_bytes=True) as progress:
            memory.sync(progress=progress)
    return memory


def _say_report(report: TeamReport, as_json: bool, otherwise: str) -> None:
    for notice in report.notices:
        warn(notice)
    if as_json:
        say_json(report)
    else:
        say("\n".join(filter(None, (one.summary for one in report.projects))) or otherwise)


def _tell_plan(plan: SharePlan, most: int | None) -> None:
    tell(f"Project: {plan.remote}, from {', '.join(plan.checkouts)}")
    tell(f"Server:  {plan.server}")
    tell(f"Readers: {', '.join(plan.readers)}{'' if plan.limited else ', and later members'}")
    amount = f"{counted(plan.episodes, 'episode')} in {counted(len(plan.sessions), 'session')}"
    tell(f"This would send {amount}, and new ones at every sync:")
    for each in plan.sessions[:most]:
        tell(f"  {each.id}  {local_minute(each.time)}  {one_line(each.title, 60)}")
    if most and len(plan.sessions) > most:
        tell(f"  and {len(plan.sessions) - most:,} more, which --dry-run lists")
    tell("Their prompts, replies, commands, output and diffs go with secrets redacted, and their outcomes.")
    tell("So do your ratings, your decisions on proposals, and team notes. Raw logs and personal notes stay.")
    tell(f"`memtui team private ID` keeps a session back; {plan.private:,} are kept back now.")


def _say_status(status: Status) -> None:
    if not status.joined:
        say("This home is in no team. `memtui team join URL` joins one.")
        return
    say(f"Joined as {status.role}: {status.server}")
    say(status.problem or f"Members: {', '.join(status.members)}")
    if not status.problem and status.role not in status.members:
        say("You were removed from the team.")
    on_server = {project.remote: project for project in status.on_server}
    for share in status.shares:
        project = on_server.pop(share.remote, None)
        _say_share(share._replace(readers=project.members) if project else share)
    if not status.shares:
        say("No project is shared. `memtui team share` shares the current one.")
    for project in on_server.values():
        if project.sharers:
            say(f"Not shared from here: {one_line(project.remote)} ({', '.join(project.sharers)})")
    if status.private:
        say(f"Private: {counted(status.private, 'session')}")


def _say_share(share: ShareStatus) -> None:
    received = ", ".join(f"{count:,} from {author}" for author, count in sorted(share.received.items()))
    waiting = [counted(share.unsent, "session")] * bool(share.unsent) + ["erasures"] * share.unsent_erasures
    waiting += [counted(share.unsent_notes, "note version")] * bool(share.unsent_notes)
    say(f"{share.remote}  ({share.project})")
    say(f"  {_STATES[share.state] or f'read by {_readers(share.readers)}'}")
    say(f"  last synced: {local_minute(share.synced) or 'never'}")
    say(f"  sessions received: {received or 'none'}")
    say(f"  to send: {' and '.join(waiting) or 'nothing'}")


def _readers(readers: Sequence[str] | None) -> str:
    return "every member" if readers is None else ", ".join(readers)
