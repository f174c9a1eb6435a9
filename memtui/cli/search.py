"""`memtui search`."""

from __future__ import annotations

import os

import click

from memtui.cli.common import command, json_option, open_memory, tell_if_words_alone
from memtui.cli.output import say, say_json, tell, warn
from memtui.errors import BadInput
from memtui.i18n import tr, trn
from memtui.search.filters import OUTCOMES, Filters
from memtui.search.finder import Hit
from memtui.text.sanitize import one_line


@command(
    "search",
    "memtui search upload timeout",
    "memtui search migration --since 'last month' --until 'last month' --outcome failure",
    "memtui search --file billing/invoice.py",
    "memtui --all search 배포 --since 지난주 --json",
    "memtui search --team rate limiter",
    "memtui search -- --force-with-lease",
    # A word that looks like an option is more likely one that the user wants to find.
    context_settings={"ignore_unknown_options": True},
)
@click.argument("query", nargs=-1)
@click.option("--since", metavar="DATE", help="From this day: 2031-05-04, 2031-05, 30d, 'last month'.")
@click.option("--until", metavar="DATE", help="Up to and including this day, week or month.")
@click.option("--agent", metavar="NAME", help="Only this agent's episodes, such as claude-code or gemini.")
@click.option("--outcome", metavar="RESULT", help=f"Only episodes that ended so: {', '.join(OUTCOMES)}.")
@click.option(
    "--file", type=click.Path(readable=False), help="Only episodes that changed this file or folder."
)
@click.option("--limit", type=click.IntRange(1, 10_000), default=20, show_default=True, help="The most hits.")
@click.option("--team", is_flag=True, help="Search the episodes of every project on the team's server.")
@json_option
def search(
    query: tuple[str, ...], file: str | None, limit: int, team: bool, as_json: bool, **typed: str | None
) -> None:
    """Search notes, daily logs, episodes and the diary.

    The query is plain text: quotes, `*` and `OR` mean nothing special. Hits have every word, or some of
    them when nothing has all. Filters without a query list episodes, newest first.
    """
    text = " ".join(query).strip()
    if file and (path := file.replace("\\", "/")).partition("/")[0] in (".", ".."):
        file = os.path.abspath(path)
    filters = Filters.read(file=file, **typed)
    if not text and not filters:
        raise BadInput("the query is empty; give some words, or a filter such as --file or --since")
    memory = open_memory()
    hits = (memory.team if team else memory).search(text, limit, filters)
    tell_if_words_alone(memory)
    if not team and (problem := memory.index.problem()):
        warn(str(problem))
    if as_json:
        say_json(hits)
        return
    for hit in hits:
        say(_heading(hit, memory.everything or team))
        say(f"    {hit.snippet}")
    asked = " ".join(filter(None, (text and repr(one_line(text, 60)), _as_flags(filters))))
    if not hits:
        advice = "" if memory.everything or team else tr("`--all` searches every project.")
        if not team and not memory.importer.has_synced:
            advice = tr("No logs are imported yet: run `memtui sync`.")
        tell(f"{tr('Nothing matches {asked}.', asked=asked)} {advice}".rstrip())
    elif filters:
        more = tr("`--limit` may show more.") if len(hits) == limit else ""
        tell(f"{tr('{hits} for {asked}.', hits=trn(len(hits), 'hit'), asked=asked)} {more}".rstrip())


def _heading(hit: Hit, with_project: bool) -> str:
    place = f" step {hit.step}" if hit.step else f":{hit.line}" if hit.kind == "note" and hit.line else ""
    facts = " ".join(filter(None, (hit.date, hit.agent, hit.outcome, hit.author and f"by {hit.author}")))
    parts = (
        f"{hit.kind:8}{hit.id}{place}",
        facts,
        one_line(hit.title, 70),
        "(by meaning)" * hit.by_meaning,
        f"({hit.project})" * with_project,
    )
    return "  ".join(filter(None, parts))


def _as_flags(filters: Filters) -> str:
    """How the filters were understood."""
    given = {name: getattr(filters, name) for name in ("since", "until", "agent", "outcome", "file")}
    return " ".join(f"--{name} {one_line(str(value))}" for name, value in given.items() if value)
