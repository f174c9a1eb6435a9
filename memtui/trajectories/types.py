"""Trajectories, episodes and steps, the same for every agent."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from memtui.store.episodes import Judge as Judge
from memtui.store.episodes import Result as Result
from memtui.store.trajectories import Agent as Agent

StepKind = Literal[
    "prompt",  # the human's words, wherever the log put them
    "instruction",  # an agent's words that set the task: a parent's to a subagent, or an approved plan
    "reply",
    "thinking",
    "tool",  # a call together with its result
    "interruption",
    "notice",  # a program's words: compaction, API errors, a hook's or a command's output
]
# "own" is the agent's housekeeping, and no work on the project: its plans, its memory, and calls to memtui.
Action = Literal["", "run", "read", "edit", "search", "agent", "own", "other"]

# On a step that is no call, `tool` may say what kind of words it holds.
ANSWER = "answer"  # a prompt: the human's decision, with the question that a tool put to them
PLAN = "plan"  # an instruction: the agent's plan, which the client sent back as the task
SCRIPTED = "scripted"  # an instruction: the task with which a script started the client
TRIGGER = "trigger"  # a notice: a program's prompt, which opens an automated episode

ANSWERED = " → "  # in an episode's title, between a fragment and the start of its reply

# Every payload opens with this, which is how readers keep memtui's own words out of episodes and lessons.
PAYLOAD_MARK = "[memtui]"


class Step(NamedTuple):
    """One thing that was said or done. `line` counts the log's lines from 1, `block` the parts of one."""

    line: int
    block: int
    kind: StepKind
    text: str  # the words; for a tool, its command, path or arguments
    time: float | None = None
    tool: str = ""
    action: Action = ""
    files: tuple[str, ...] = ()  # relative to the session's folder when inside it
    diff: str = ""  # of an edit, in unified form
    output: str = ""
    error: bool = False
    rejected: bool = False  # the human refused this call
    result_line: int = 0  # where the log holds the result, if not on `line`
    subagent: str = ""  # id of the trajectory that this call started
    correction: bool = False  # a prompt that corrects the agent
    rewound: bool = False  # the human went back to before this step, so it is not work that was kept
    escalated: bool = False  # a command for which the agent asked to leave its sandbox
    elsewhere: bool = False  # a call that ran in, or named, a place outside the project

    def id_in(self, trajectory: str) -> str:
        return f"{trajectory}:{self.line}.{self.block}"


def conclusion(steps: Sequence[Step]) -> str:
    """The agent's last words, of the work that was kept."""
    return next((step.text for step in reversed(steps) if step.kind == "reply" and not step.rewound), "")


class Outcome(NamedTuple):
    result: Result = "unknown"
    reason: str = ""
    by: Judge = "judge"

    @property
    def by_whom(self) -> str:
        """For people. The stored name `claude` stands for any model."""
        return "model" if self.by == "claude" else self.by


class Trajectory(NamedTuple):
    id: str
    agent: Agent
    project: str
    source: str  # where the log was last seen
    session: str
    parent: str  # the trajectory that started this subagent, or that this one was forked from
    title: str
    time: float | None
    prompts: int
    tool_calls: int
    tool_errors: int
    size: int  # of the raw log, in bytes
    branch: str = ""
    author: str = ""  # the teammate whose work it is; empty for the user's own, from any machine
    machine: str = ""  # where it ran, if it came from the team's server and so has no raw log


class Episode(NamedTuple):
    """One task. Its id is its first step's; steps are numbered from 1 wherever people see them."""

    id: str
    trajectory: str
    project: str
    agent: Agent
    session: str
    task: str
    time: float | None
    outcome: Outcome
    steps: int
    errors: int
    tokens: int  # roughly, of the steps before any were cut
    files_read: tuple[str, ...] = ()
    files_edited: tuple[str, ...] = ()
    delegated: bool = False  # a subagent's work
    automated: bool = False  # a program's own session or turn: readable, but no source, lesson or search hit
    title: str = ""  # one line; it says more than `task` when that is a fragment such as "merged"
    seconds: int = 0  # of work, without breaks
    author: str = ""  # these two are its trajectory's
    machine: str = ""
