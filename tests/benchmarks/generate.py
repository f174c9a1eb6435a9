"""Invented Claude Code and Codex sessions, in the size and shape of real ones.

Words follow Zipf's law over a large made-up vocabulary, each task has words of its own, and one prompt in
ten is Korean, so that neither compression nor ranking has it easy.

    python -m tests.benchmarks.generate FOLDER --sessions 1000 --sync

writes a whole world into FOLDER. `harness.world(FOLDER)` enters it again.
"""

import argparse
import base64
import random
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import orjson

from memtui import Memory
from memtui.projects import slug
from tests.benchmarks.harness import world
from tests.support import Folders

_COMMON = """the to a and of in is it for that this with on not test file error return if add fix run use
function value data config build change update new should when from type import check name path user request
failed call list string version server client cache retry timeout parse handle missing remove migration"""
_VERBS = ["Fix", "Add", "Refactor", "Remove", "Rename", "Speed up", "Document", "Review", "Debug", "Migrate"]
_FOLLOW_UPS = ["yes", "ship it", "looks good, thanks", "no, that is wrong, keep the old name", "continue"]
_PARTICLES = ["을", "를", "이", "가", "은", "는", "에", "에서", "", ""]
_START = datetime(2026, 1, 5, tzinfo=UTC).timestamp()
_SPAN = 300 * 86_400


class Call(NamedTuple):
    tool: str
    arguments: dict
    output: str
    failed: bool = False


class Turn(NamedTuple):
    prompt: str
    calls: list[Call]
    reply: str


@cache
def _vocabulary() -> tuple[list[str], list[str], list[str]]:
    """The words by rank, a pool drawn from them by Zipf's law, and a pool of Korean ones."""
    rng = random.Random(0)
    onsets = [*"bcdfghklmnprstvwz", "ch", "st", "tr", "pl"]
    syllables = [a + b + c for a in onsets for b in "aeiou" for c in ["", "", *"nrstl"]]
    made = dict.fromkeys(
        "".join(rng.choices(syllables, k=rng.choice([1, 2, 2, 2, 3]))) for _ in range(90_000)
    )
    words = [*_COMMON.split(), *made]
    hangul = [chr(0xAC00 + rng.randrange(11_172)) for _ in range(600)]
    korean = ["".join(rng.choices(hangul, k=rng.choice([2, 2, 3]))) for _ in range(5_000)]
    return words, _zipf(rng, words, 1 << 20), _zipf(rng, korean, 1 << 16)


def _zipf(rng: random.Random, ranked: list[str], count: int) -> list[str]:
    return rng.choices(ranked, cum_weights=list(accumulate(1 / (n + 2) for n in range(len(ranked)))), k=count)


class Author:
    """Makes up one session. As in real ones, its files are read more than once."""

    def __init__(self, rng: random.Random, cwd: str) -> None:
        self.rng, self.cwd = rng, cwd
        self.ranked, self.pool, self.korean = _vocabulary()
        self.topic: list[str] = []
        self.files: dict[str, list[str]] = {}

    def words(self, count: int) -> list[str]:
        chosen = self.rng.choices(self.pool, k=count - count // 6) + self.rng.choices(
            self.topic, k=count // 6
        )
        self.rng.shuffle(chosen)
        return chosen

    def prose(self, low: int, high: int) -> str:
        words = self.words(self.rng.randint(low, high))
        return " ".join(" ".join(words[at : at + 13]).capitalize() + "." for at in range(0, len(words), 13))

    def code(self, count: int) -> list[str]:
        names = self.words(24 + count // 2)
        shapes = [
            "    {0}_{1} = self.{2}({3})",
            "    if {0} is None:",
            '        raise ValueError("{0} {1} {2}")',
            "def {0}_{1}(self, {2}, {3}=None):",
            "        return {0}.{1}",
            "    # {0} {1} {2} {3}",
            "    for {0} in {1}:",
            "",
        ]
        return [shape.format(*self.rng.choices(names, k=4)) for shape in self.rng.choices(shapes, k=count)]

    def turns(self) -> list[Turn]:
        turns = []
        for _ in range(self.rng.choice([1, 1, 2, 2, 3, 5])):
            turns.append(self.task())
            if self.rng.random() < 0.4:
                turns.append(Turn(self.rng.choice(_FOLLOW_UPS), [], self.prose(6, 30)))
        return turns

    def task(self) -> Turn:
        rng = self.rng
        self.topic = rng.sample(self.ranked[200:6000], 6)
        prompt = f"{rng.choice(_VERBS)} the {' '.join(self.topic[:3])}. {self.prose(6, 40)}"
        if rng.random() < 0.1:
            said = [word + rng.choice(_PARTICLES) for word in rng.choices(self.korean, k=rng.randint(5, 14))]
            prompt = f"{self.topic[0]} {' '.join(said)} 고쳐줘"
        paths = [f"src/{rng.choice(self.ranked[60:90])}/{word}.py" for word in self.topic[:2]]
        kinds = rng.choices([self.read, self.edit, self.grep], [4, 3, 2], k=int(rng.lognormvariate(1.5, 0.8)))
        calls = [kind(rng.choice(paths)) for kind in kinds]
        return Turn(prompt, [*calls, self.test(paths[0])], self.prose(30, 160))

    def content(self, path: str) -> list[str]:
        if path not in self.files:
            self.files[path] = self.code(int(self.rng.lognormvariate(4.2, 0.8)) + 8)
        return self.files[path]

    def read(self, path: str) -> Call:
        text = "\n".join(f"{number:6}\t{line}" for number, line in enumerate(self.content(path), 1))
        return Call("Read", {"file_path": f"{self.cwd}/{path}"}, text)

    def edit(self, path: str) -> Call:
        lines, new = self.content(path), self.code(self.rng.randint(2, 14))
        at = self.rng.randrange(len(lines) - 4)
        change = {"old_string": "\n".join(lines[at : at + 2]), "new_string": "\n".join(new)}
        lines[at : at + 2] = new
        return Call(
            "Edit", {"file_path": f"{self.cwd}/{path}", **change}, f"The file {path} has been updated."
        )

    def grep(self, path: str) -> Call:
        found = [f"{path}:{self.rng.randint(1, 400)}:{line}" for line in self.code(self.rng.randint(2, 25))]
        return Call("Bash", {"command": f"rg -n {self.rng.choice(self.topic)} src"}, "\n".join(found))

    def test(self, path: str) -> Call:
        failed = self.rng.random() < 0.2
        file = f"tests/test_{Path(path).name}"
        lines = [f"{file}::test_{'_'.join(self.words(3))} PASSED" for _ in range(self.rng.randint(2, 20))]
        ending = f"AssertionError: {self.prose(4, 9)}\n1 failed, " if failed else ""
        output = "\n".join([*lines, f"{ending}{len(lines)} passed in {self.rng.random() * 9:.2f}s"])
        return Call("Bash", {"command": f"pytest -v {file}"}, output, failed)

    def uuid(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def noise(self, size: int) -> str:
        """Ids and signatures, which no compressor can shrink."""
        return base64.b64encode(self.rng.randbytes(size), b"xy").decode()


def _stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def claude_records(author: Author, session: str, start: float) -> list[dict]:
    records: list[dict] = []

    def add(kind: str, message: dict, **more) -> None:
        head = {"parentUuid": records[-1]["uuid"] if records else None, "isSidechain": False, "type": kind}
        tail = {"userType": "external", "cwd": author.cwd, "sessionId": session, "version": "2.1.199"}
        when = {"uuid": author.uuid(), "timestamp": _stamp(start + 7 * len(records)), "gitBranch": "main"}
        records.append({**head, "message": {"role": kind, **message}, **more, **when, **tail})

    def answer(*blocks: dict) -> None:
        usage = {name: author.rng.randrange(40_000) for name in ("cache_read_input_tokens", "output_tokens")}
        usage |= {
            "input_tokens": 3,
            "service_tier": "standard",
            "server_tool_use": {"web_search_requests": 0},
        }
        message = {"model": "claude", "id": "msg_" + author.noise(18), "type": "message", "usage": usage}
        request = "req_" + author.noise(18)
        for block in blocks:
            add("assistant", {**message, "content": [block], "stop_reason": None}, requestId=request)

    for turn in author.turns():
        add("user", {"content": turn.prompt})
        for call in turn.calls:
            id = "toolu_" + author.noise(18)
            before = [
                [{"type": "thinking", "thinking": "", "signature": author.noise(300)}],
                [{"type": "text", "text": author.prose(8, 40)}],
                [],
            ]
            use = {"type": "tool_use", "id": id, "name": call.tool, "input": call.arguments}
            answer(*author.rng.choice(before), use)
            result = {
                "type": "tool_result",
                "tool_use_id": id,
                "content": call.output,
                "is_error": call.failed,
            }
            add("user", {"content": [result]}, toolUseResult=_second_copy(author, call))
        answer({"type": "text", "text": turn.reply})
    return records


def _second_copy(author: Author, call: Call) -> dict:
    if call.tool == "Bash":
        return {"stdout": call.output, "stderr": "", "interrupted": False, "isImage": False}
    text = "\n".join(author.content(call.arguments["file_path"].removeprefix(author.cwd + "/")))
    return {**call.arguments, "originalFile": text} if call.tool == "Edit" else {"file": {"content": text}}


def codex_records(author: Author, session: str, start: float) -> list[dict]:
    records: list[dict] = []

    def add(kind: str, **payload) -> None:
        records.append({"timestamp": _stamp(start + 5 * len(records)), "type": kind, "payload": payload})

    add(
        "session_meta",
        id=session,
        timestamp=_stamp(start),
        cwd=author.cwd,
        cli_version="0.130.0",
        source="cli",
    )
    for turn in author.turns():
        add("event_msg", type="task_started", turn_id=author.uuid())
        add("turn_context", cwd=author.cwd, approval_policy="on-request", model="codex")
        add(
            "response_item",
            type="message",
            role="user",
            content=[{"type": "input_text", "text": turn.prompt}],
        )
        add("event_msg", type="user_message", message=turn.prompt)
        for call in turn.calls:
            id = "call_" + author.noise(18)
            if author.rng.random() < 0.4:
                add("response_item", type="reasoning", summary=[], encrypted_content=author.noise(450))
            add("response_item", call_id=id, **_codex_call(call))
            add("event_msg", type="exec_command_end", call_id=id, aggregated_output=call.output)
            output = f"Process exited with code {int(call.failed)}\nOutput:\n{call.output}"
            kind = "custom_tool_call_output" if call.tool == "Edit" else "function_call_output"
            add("response_item", type=kind, call_id=id, output=output)
            used = {name: author.rng.randrange(90_000) for name in ("input_tokens", "output_tokens")}
            add("event_msg", type="token_count", info={"total_token_usage": used, "last_token_usage": used})
        add("event_msg", type="agent_message", message=turn.reply)
        said = [{"type": "output_text", "text": turn.reply}]
        add("response_item", type="message", role="assistant", content=said)
        add("event_msg", type="task_complete", last_agent_message=turn.reply)
    return records


def _codex_call(call: Call) -> dict:
    given = call.arguments
    if call.tool == "Edit":
        old, new = given["old_string"].replace("\n", "\n-"), given["new_string"].replace("\n", "\n+")
        patch = f"*** Begin Patch\n*** Update File: {given['file_path']}\n@@\n-{old}\n+{new}\n*** End Patch"
        return {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
    command = {"cmd": given.get("command") or f"cat -n {given['file_path']}"}
    return {"type": "function_call", "name": "exec_command", "arguments": orjson.dumps(command).decode()}


def generate(folders: Folders, sessions: int, *, projects: int = 1, seed: int = 0) -> list[Path]:
    """Write the logs, three in four as Claude Code's. The first project is `folders.project`."""
    roots = [folders.project, *(folders.project.with_name(f"project-{n}") for n in range(1, projects))]
    for root in roots:
        (root / ".git").mkdir(parents=True, exist_ok=True)
    paths = []
    for number in range(sessions):
        author = Author(random.Random(f"{seed}-{number}"), str(roots[number % projects]))
        session, start = author.uuid(), _START + _SPAN * number / sessions
        if author.rng.random() < 0.75:
            path = folders.claude / "projects" / slug(author.cwd) / f"{session}.jsonl"
            records = claude_records(author, session, start)
        else:
            name = f"{datetime.fromtimestamp(start, UTC):%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{session}.jsonl"
            path, records = folders.codex / "sessions" / name, codex_records(author, session, start)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(orjson.dumps(record) + b"\n" for record in records))
        paths.append(path)
    return paths


def queries(count: int, seed: int = 0) -> list[str]:
    """Tasks worded like the generated prompts, and none of them."""
    return [Author(random.Random(f"query-{seed}-{n}"), "").task().prompt for n in range(count)]


@contextmanager
def synced_world(sessions: int, kept: Path | None = None):
    """A world of generated sessions, imported. One that was `kept` is used as it is."""
    with world(kept) as folders:
        if not any(folders.claude.iterdir()):
            generate(folders, sessions)
        with Memory() as memory:
            memory.sync()
        yield folders


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a world of generated sessions.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sessions", type=int, default=1000)
    parser.add_argument("--projects", type=int, default=1)
    parser.add_argument("--sync", action="store_true", help="import them too")
    options = parser.parse_args()
    with world(options.folder) as folders:
        paths = generate(folders, options.sessions, projects=options.projects)
        print(f"{len(paths):,} sessions, {sum(path.stat().st_size for path in paths) / 1e6:,.0f} MB")
        if options.sync:
            with Memory() as memory:
                memory.sync()


if __name__ == "__main__":
    main()
