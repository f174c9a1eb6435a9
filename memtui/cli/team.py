"""`memtui team`, and the team's part in a sync."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import click

from memtui.cli import team_notes
from memtui.cli.common import Command, command, confirmed, global_options, json_option, open_memory
from memtui.cli.output import progress_bar, quote, say, say_json, tell, warn
from memtui.errors import BadInput
from memtui.i18n import later, localized, tr, trn
from memtui.memory import Memory
from memtui.team.reports import SharePlan, ShareStatus, Status, TeamReport
from memtui.text.dates import local_minute
from memtui.text.sanitize import one_line

_LISTED = 10
_STATES = {
    "shared": "",
    "lost": later("you may no longer read it"),
    "ending": later("unshared, but the server is yet to hear"),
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
    members = ", ".join(made.members)
    say(tr("The team is ready, with schema {n}. Members: {members}.", n=made.schema, members=members))
    if not made.pgvector:
        tell(tr("The database lacks pgvector, so `search --team` goes by words alone."))
    tell(tr("Each member runs `memtui team join URL` with their own role."))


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
        warn(tr("the URL's password was not stored; put it in ~/.pgpass or PGPASSWORD for later commands"))
    if as_json:
        say_json(joined)
    else:
        say(tr("Joined as {role}.", role=joined.role))
        tell(tr("Nothing leaves this machine until you run `memtui team share` in a project."))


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
    if not dry_run:
        memory.require_writable()
    plan = memory.team.plan(only)
    if dry_run and as_json:
        say_json(plan)
        return
    _tell_plan(plan, None if dry_run else _LISTED)
    if dry_run:
        return
    if not yes and not confirmed(tr("Share it?")):
        tell(
            tr("Nothing was shared.")
            + ("" if sys.stdin.isatty() else " " + tr("Give --yes to share without being asked."))
        )
        raise click.exceptions.Exit(1)
    with progress_bar(tr("Sharing")) as progress:
        report = memory.team.share(only, progress)
    _say_report(report, as_json, tr("{remote} is shared.", remote=plan.remote))


@command("sync", "memtui team sync")
@json_option
def _sync(as_json: bool) -> None:
    """Send and receive what is new in the shared projects."""
    memory = _imported()
    with progress_bar(tr("Syncing with the team")) as progress:
        report = memory.team.sync(progress)
    is_sharing = any(one.state != "ended" for one in report.projects)
    _say_report(
        report,
        as_json,
        tr("Nothing new.") if is_sharing else tr("No project is shared; `memtui team share` does that."),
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
    roots = memory.team.keep_all_private(ids, not undo)
    if as_json:
        say_json({"sessions": roots, "private": not undo})
    else:
        for root in roots:
            say(tr("{id} is no longer private.", id=root) if undo else tr("{id} is private.", id=root))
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
        say(tr("This project is read by {readers}.", readers=_readers(readers)))


@command("unshare", "memtui team unshare", "memtui team unshare github.com/acme/old-shop")
@click.argument("remote", default="")
@json_option
def _unshare(remote: str, as_json: bool) -> None:
    """Erase your work on this project from the server.

    The others lose it at their next sync, and theirs is erased from this machine. Your own history stays.
    REMOTE names another project, as `status` lists it.
    """
    report = open_memory().team.unshare(remote)
    if report.problem:
        warn(tr("the next sync erases it from the server: {cause}", cause=localized(report.problem)))
    _say_report(report, as_json, tr("This project is no longer shared."))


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
        say(
            tr(
                "Left the team. The others' work was erased here;"
                " your sessions and team notes stay with them."
            )
        )
        tell(tr("`forget` no longer reaches them. To erase them, join again and run `memtui team unshare`."))


for _each in (_init, _join, _share, _sync, _status, _private, _limit, _unshare, _leave, *team_notes.COMMANDS):
    team.add_command(_each)


def sync_too(memory: Memory) -> TeamReport:
    """The team's part in another command, which goes on whatever becomes of this."""
    with progress_bar(tr("Syncing with the team")) as progress:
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
        say(localized("\n".join(filter(None, (one.summary for one in report.projects)))) or otherwise)


def _tell_plan(plan: SharePlan, most: int | None) -> None:
    readers = ", ".join(plan.readers)
    tell(tr("Project: {remote}, from {folders}", remote=plan.remote, folders=", ".join(plan.checkouts)))
    tell(tr("Server:  {server}", server=plan.server))
    tell(
        tr(
            later("Readers: {readers}") if plan.limited else later("Readers: {readers}, and later members"),
            readers=readers,
        )
    )
    episodes, sessions = trn(plan.episodes, "episode"), trn(len(plan.sessions), "session")
    tell(
        tr(
            "This would send {episodes} in {sessions}, and new ones at every sync:",
            episodes=episodes,
            sessions=sessions,
        )
    )
    for each in plan.sessions[:most]:
        quote(f"  {each.id}  {local_minute(each.time)}  {one_line(each.title, 60)}")
    if most and len(plan.sessions) > most:
        tell("  " + tr("and {n:,} more, which --dry-run lists", n=len(plan.sessions) - most))
    tell(
        tr("Their prompts, replies, commands, output and diffs go with secrets redacted, and their outcomes.")
    )
    tell(
        tr(
            "So do your ratings, your decisions on proposals, and team notes."
            " Raw logs and personal notes stay."
        )
    )
    tell(tr("`memtui team private ID` keeps a session back. Kept back now: {n:,}.", n=plan.private))


def _say_status(status: Status) -> None:
    if not status.joined:
        say(tr("This home is in no team. `memtui team join URL` joins one."))
        return
    say(tr("Joined as {role}: {server}", role=status.role, server=status.server))
    say(localized(status.problem) or tr("Members: {members}", members=", ".join(status.members)))
    if not status.problem and status.role not in status.members:
        say(tr("You were removed from the team."))
    on_server = {project.remote: project for project in status.on_server}
    for share in status.shares:
        project = on_server.pop(share.remote, None)
        _say_share(share._replace(readers=project.members) if project else share)
    if not status.shares:
        say(tr("No project is shared. `memtui team share` shares the current one."))
    for project in on_server.values():
        if sharers := ", ".join(project.sharers):
            say(
                tr(
                    "Not shared from here: {remote} ({sharers})",
                    remote=one_line(project.remote),
                    sharers=sharers,
                )
            )
    if status.private:
        say(tr("Private: {sessions}", sessions=trn(status.private, "session")))


def _say_share(share: ShareStatus) -> None:
    received = [tr("{n:,} from {author}", n=n, author=author) for author, n in sorted(share.received.items())]
    waiting = [trn(share.unsent, "session")] * bool(share.unsent) + [tr("erasures")] * share.unsent_erasures
    waiting += [trn(share.unsent_notes, "note version")] * bool(share.unsent_notes)
    say(f"{share.remote}  ({share.project})")
    for line in (
        tr(_STATES[share.state]) or tr("read by {readers}", readers=_readers(share.readers)),
        tr("last synced: {time}", time=local_minute(share.synced)) if share.synced else tr("not synced yet"),
        tr("sessions received: {counts}", counts=", ".join(received))
        if received
        else tr("no sessions received"),
        tr("to send: {what}", what=", ".join(waiting)) if waiting else tr("nothing to send"),
    ):
        say(f"  {line}")


def _readers(readers: Sequence[str] | None) -> str:
    return tr("every member") if readers is None else ", ".join(readers)
