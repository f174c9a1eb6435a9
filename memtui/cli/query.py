"""`memtui curate`."""

from __future__ import annotations

import sys

import click

from memtui.cli.common import command, json_option, open_memory, tell_if_words_alone
from memtui.cli.output import say, say_json, tell, warn
from memtui.config import CURATORS
from memtui.curator.types import CuratorName, Payload
from memtui.errors import BadInput
from memtui.memory import Memory
from memtui.retrieval.types import RetrieverName
from memtui.text.encoding import decode
from memtui.text.sanitize import counted, one_line


@command(
    "curate",
    "memtui curate 'fix the flaky upload test'",
    "memtui --all curate 'add a retry to the uploader' --budget 200 --preview",
    "memtui curate 'add a retry to the uploader' --show-request",
)
@click.argument("words", metavar="TASK", nargs=-1, required=True)
@click.option("--budget", type=click.IntRange(min=1), metavar="TOKENS", help="At most this many tokens.")
@click.option(
    "--curator", type=click.Choice(CURATORS), help="model, or its older name claude, calls a model."
)
@click.option(
    "--retriever",
    type=click.Choice(["blend", "paper"]),
    default="blend",
    help="paper is the baseline: BM25 over the task text of successes.",
)
@click.option("--preview", is_flag=True, help="Do not log the payload as handed over.")
@click.option("--show-request", is_flag=True, help="Print what a model would get, and send nothing.")
@json_option
def curate(
    words: tuple[str, ...],
    budget: int | None,
    curator: CuratorName | None,
    retriever: RetrieverName,
    preview: bool,
    show_request: bool,
    as_json: bool,
) -> None:
    """Write the payload that an agent would get for a task.

    With - as the task, it is read from standard input.
    """
    task = decode(sys.stdin.buffer.read()).text if words == ("-",) else " ".join(words)
    if not task.strip():
        raise BadInput("the task is empty")
    memory = open_memory()
    if show_request:
        print_request(memory, memory.curator.request_for(task, budget, retriever=retriever), as_json)
        hint_at_sync(memory)
        return
    payload = memory.curate(task, budget, curator=curator, retriever=retriever, preview=preview)
    if as_json:
        say_json(payload)
    else:
        say(payload.text)
        _tell_sources(payload, logged=not preview and not memory.read_only)
    if payload.notice and payload.notice not in payload.text:
        tell(payload.notice)
    tell_if_words_alone(memory)
    hint_at_sync(memory)


def print_request(memory: Memory, request: str, as_json: bool) -> None:
    from memtui.llm.destination import described

    model = memory.settings.model
    if as_json:
        say_json({"model": model.name, "provider": model.provider, "request": request})
    elif request:
        say(request)
    tell(
        f"Nothing was sent; this would go to {described(model)}."
        if request
        else "Nothing matches, so nothing would be sent."
    )


def _tell_sources(payload: Payload, *, logged: bool) -> None:
    if not payload.sources:
        return
    tell("")
    for number, source in enumerate(payload.sources, 1):
        tell(f"[{number}] {source.kind} {one_line(source.id)}")
    raw = sum(source.tokens for source in payload.sources)
    spent = f"; the model took {counted(payload.model_tokens, 'token')}" if payload.model_tokens else ""
    tell(
        f"{payload.tokens:,} of {counted(payload.budget, 'token')}, from {raw:,} in the sources;"
        f" {payload.curator} curator; confidence {payload.confidence:.2f}{spent}."
    )
    if logged:
        tell(f"Logged as handed over; `memtui rate {payload.id}` rates it.")


def hint_at_sync(memory: Memory) -> None:
    if problem := memory.index.problem():
        warn(str(problem))
    elif not memory.importer.has_synced:
        tell("No logs have been imported yet; run `memtui sync` first.")
