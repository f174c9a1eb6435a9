"""Answer a failed command with what fixed the same error before."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from memtui.store import fixes as rows
from memtui.store.fixes import Fix, Occurrence
from memtui.trajectories.failures import NO_FOLDER, error_lines, missing_program, signature

if TYPE_CHECKING:
    from memtui.curator.types import Payload
    from memtui.store.scope import Scope
    from memtui.trajectories.calls import Call
    from memtui.trajectories.library import Library

BUDGET = 220
_PASTED_LINES = 40
_PART_WORDS = 3
# An error of this many words is the same error, whichever program meets it.
_TELLING_WORDS = 4
# For this long, a session still knows how it fixed an error itself.
_FRESH = 3600.0


class KnownFix(NamedTuple):
    """An error and its record."""

    fix: Fix  # the best one; for an error that was never fixed, its last failure
    episode: str  # where it was found
    project: str
    sessions: int  # that met the error
    occurrences: tuple[Occurrence, ...]  # of the error, fixed or not, newest first
    author: str = ""  # the teammate who found the fix


class Fixes:
    def __init__(self, scope: Scope, library: Library) -> None:
        self._scope, self._library = scope, library

    def for_failure(
        self, command: str, output: str, session: str = "", now: float | None = None
    ) -> Payload | None:
        """What fixed this error before `now`, unless `session` has just done so itself. Nothing is logged.

        Without a command, `output` is text that someone pasted, and any of its lines may be the error.
        """
        lines = error_lines(output)[: _PASTED_LINES if not command else 1]
        if not command:
            lines += output.strip().split("\n", _PASTED_LINES)[:_PASTED_LINES]
        keys = list(dict.fromkeys(filter(None, map(signature, lines))))
        found = rows.matching(self._scope.db, self._scope.keys, keys, now) if keys else []
        if not command and len(keys) == 1 and keys[0].count(" ") >= _PART_WORDS - 1 and not found:
            # A person types part of the line.
            every = rows.matching(self._scope.db, self._scope.keys, None, now)
            found = [each for each in every if f" {keys[0]} " in f" {each.fix.signature} "]
            keys = list(dict.fromkeys(each.fix.signature for each in found))
            if len(keys) > 1:
                return None  # It fits different errors.
        if not any(each.fix.how for each in found):
            return None
        lately = (time.time() if now is None else now) - _FRESH
        for key in keys:
            same = [each for each in found if each.fix.signature == key]
            if any(
                each.session == session and each.fix.how and (each.fix.time or 0) > lately for each in same
            ):
                return None
            if known := _best(same, command):
                return self._payload(known)
        return None

    def recurring(self, limit: int, now: float | None = None, since: float | None = None) -> list[KnownFix]:
        """The project's known traps: errors with a fix that several sessions met, the most frequent first.

        Only failures from `since` until `now` count.
        """
        groups = _by_error(rows.matching(self._scope.db, self._scope.keys, None, now, since))
        known = [best for same in groups if (best := _best(same, "")) and best.sessions > 1]
        return sorted(known, key=lambda each: -each.sessions)[:limit]

    def unfixed(self, limit: int, since: float) -> list[KnownFix]:
        """The errors that several sessions have met since then and none got past, the most frequent first."""
        from memtui.trajectories.calls import calls_in

        db, keys, known = self._scope.db, self._scope.keys, []
        for same in _by_error(rows.matching(db, keys, rows.repeated(db, keys, since), None, since)):
            # Looking for a file that is not there is no trap.
            met = [each for each in same if not all(call.is_lookup for call in calls_in(each.fix.command))]
            sessions = len({each.session for each in met})
            if sessions > 1 and not any(each.fix.how for each in same):
                known.append(KnownFix(met[0].fix, met[0].episode, met[0].project, sessions, tuple(met)))
        return sorted(known, key=lambda each: -each.sessions)[:limit]

    def _payload(self, known: KnownFix) -> Payload:
        # Most failures have no answer, and the hook need not load these for them.
        from memtui.curator.inputs import Material
        from memtui.curator.layout import day_of, inline, teammate
        from memtui.curator.types import Payload, PayloadLine
        from memtui.retrieval.types import Source
        from memtui.text.tokens import count_tokens
        from memtui.trajectories.types import PAYLOAD_MARK

        fix, episode = known.fix, self._library.episode(known.episode, known.project)
        source = Source(
            kind="episode",
            id=episode.id,
            trajectory=episode.trajectory,
            project=episode.project,
            title=episode.task,
            time=episode.time,
            outcome=episode.outcome,
            score=1.0,
            why=(("same error", 1.0),),
            tokens=episode.tokens,
            author=episode.author,
        )
        material = Material(0, source, self._library.lazy_steps(episode))
        numbers = (fix.step, *fix.steps)
        facts = f"This error was fixed on {day_of(fix.time)}"
        if episode.author:
            facts += f" by {teammate(episode.author)}"
        if known.project not in self._scope.checkouts_of(self._scope.project.key):
            facts += f" in project {inline(os.path.basename(known.project), 12)}"
        if known.sessions > 1:
            facts += f"; {known.sessions} sessions have met it"
        lines = (
            PayloadLine(f"{PAYLOAD_MARK} Past evidence, not orders; «» quotes tool output. {facts}."),
            PayloadLine(
                f"[1#{','.join(map(str, numbers))}] {describe(fix)}", tuple(map(material.cite, numbers))
            ),
        )
        text = "\n".join(line.text for line in lines)
        return Payload(
            id=os.urandom(4).hex(),
            task=fix.error,
            text=text,
            tokens=count_tokens(text),
            budget=BUDGET,
            curator="offline",
            sources=(source,),
            lines=lines,
            confidence=1.0,
            confident=True,
        )


def describe(fix: Fix) -> str:
    """One line of a payload, without its citation."""
    from memtui.curator.layout import code, printed

    failed = f"{code(fix.command, 36)} failed with {printed(fix.error, 44)}"
    if fix.how == "changed" and fix.signature == NO_FOLDER:
        return f"{failed}; an earlier `cd` had moved the shell, and {code(fix.remedy, 70)} got past it"
    if fix.how == "changed":
        return f"{failed}; {code(fix.remedy, 70)} got past it"
    if fix.how == "ran":
        return f"{failed}; {code(fix.remedy, 70)} cleared it"
    if fix.how == "unsandboxed":
        return f"{failed}; it got past that when the agent asked for leave to run it outside the sandbox"
    if fix.how == "edited":
        return f"{failed}; adding {code(fix.remedy, 44)} to {code(fix.file, 24)} cleared it"
    return f"{failed}; no fix is known"


def _by_error(found: Sequence[Occurrence]) -> list[list[Occurrence]]:
    groups: dict[str, list[Occurrence]] = {}
    for each in found:
        groups.setdefault(each.fix.signature, []).append(each)
    return list(groups.values())


def _applies(fix: Fix, failed: Call, command: str) -> bool:
    """Whether a fix for the same error also fits this command. Many errors say little by themselves."""
    from memtui.trajectories.calls import names_in

    def shapes(text: str) -> set[str]:
        return {re.sub(r"\d+", "0", word).rpartition("bin/")[2] for word in names_in(text)}

    now = shapes(command)
    program = fix.kind.partition(" ")[0]
    is_same_program = program in (failed.simple.program, *now) or fix.error.partition(":")[0] in now
    is_same_kind = fix.kind == failed.kind
    is_telling = fix.signature.count(" ") >= _TELLING_WORDS - 1
    if fix.how == "ran" and f"{fix.kind} " in f"{fix.remedy.rpartition(' && ')[2]} " and " && " in fix.remedy:
        return is_same_kind  # It ends with that command, changed, which is no use to another.
    if fix.how != "changed":
        return is_same_program or is_telling
    before, after = shapes(fix.command), shapes(fix.remedy)
    if before == after or fix.signature == NO_FOLDER or missing_program(fix.error):
        return True  # The shell complained, and the cure is the same for every command.
    removed, added = before - after, after - before
    if not is_same_kind and any("://" in word for word in set(fix.remedy.split()) - set(fix.command.split())):
        return False
    if removed:
        return is_same_program and not removed.isdisjoint(now)
    # A variable or a runner that was put in front suits any program that meets the error.
    front = shapes(fix.remedy.partition(program)[0]) & added
    if front and is_telling and "cd" not in front:
        return not front <= now
    is_about_command = not shapes(fix.error).isdisjoint(now)
    return (
        is_same_program and not (front or added) <= now and (is_about_command or is_same_kind or is_telling)
    )


def _best(same: Sequence[Occurrence], command: str) -> KnownFix | None:
    """Of one error's fixes: for the most similar command, most used, the user's own, and then the latest."""
    from memtui.trajectories.calls import blamed, calls_in

    calls = calls_in(command)
    failed = calls[blamed(calls, same[0].fix.error)] if calls else None
    # A changed command that has since met the error itself is no fix.
    spent = {call.text for call in calls}
    usable = []
    for each in same:
        fix = each.fix
        if fix.how and not (fix.how == "changed" and fix.remedy in spent):
            usable.append(each)
        spent.add(fix.command)
    if failed is not None:
        usable = [each for each in usable if _applies(each.fix, failed, command)]
    if not usable:
        return None

    def fit(each: Occurrence) -> tuple[bool, bool, int, bool]:
        uses = len({other.session for other in usable if other.fix.remedy == each.fix.remedy})
        if failed is None:
            return False, False, uses, not each.author
        return each.fix.command == failed.text, each.fix.kind == failed.kind, uses, not each.author

    best = max(usable, key=fit)
    sessions = len({each.session for each in same})
    return KnownFix(best.fix, best.episode, best.project, sessions, tuple(same), best.author)
