"""Messages in the form of Google's API, as lists of parts, which Gemini CLI and its fork Qwen Code share."""

from __future__ import annotations

import re
from typing import Any

from memtui.trajectories.readers.base import LogReader
from memtui.trajectories.readers.content import blocks_of, output_of, without_payload
from memtui.trajectories.readers.records import Record, embedded, mapping, mappings, string
from memtui.trajectories.readers.tools import Like
from memtui.trajectories.tags import without_tags

TOOLS = {
    "run_shell_command": Like("shell", {"dir_path": "cwd", "directory": "cwd"}),
    "replace": Like("edit"),
    "read_file": Like("read", {"absolute_path": "path"}),
    "read_many_files": Like("search"),
    "list_directory": Like("ls", {"dir_path": "pattern", "path": "pattern"}),
    "glob": Like("glob", {"dir_path": "path"}),
    "grep_search": Like("grep", {"dir_path": "path"}),
    "search_file_content": Like("grep", {"dir_path": "path"}),
    "google_web_search": Like("web_search"),
}

_INJECTED = ("hook_context", "session_context", "loaded_context", "qwen:user-prompt-submit-context")
_ATTACHED_FILES = "--- Content from referenced files ---"
_CANCELLED = "[Operation Cancelled]"
_REFUSALS = ("User denied", "User did not allow")
_NOT_ENDED = (
    "Command was cancelled by user",
    "Command moved to background",
    "Command is running in background",
    "Background shell started",
    "Background command started",
)
_TIMED_OUT = ("Command was automatically cancelled", "Command timed out")
# What the shell tool writes after a command's output. Only the last match counts.
_TRAILER = re.compile(
    r"(?m)^(?:Error: \(none\)\n)?(?:\[?Exit Code: (-?\d{1,12}|\(none\))\]?(?:\n|\Z))?(?:Signal: (.*)\n?)?"
    r"(?:Background PIDs: .*\n?)?(?:Process Group PGID: .*|(?<=\S)\Z)"
)
# An old output of which the client kept only a preview.
_MASKED = re.compile(r"(?s)<tool_output_masked>.*Exit Code: (\d{1,12})")
_OWN_COMMAND = re.compile(
    r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n"
)


def words_in(content: Any) -> str:
    """A message's text, without thoughts, attached files or what hooks and the client added."""
    texts = []
    for part in blocks_of(content):
        text, attached, _ = string(part.get("text")).partition(_ATTACHED_FILES)
        if "inlineData" in part or "fileData" in part:
            texts.append("[image]")
        elif not part.get("thought"):
            texts.append(without_payload(without_tags(text, *_INJECTED)).strip())
        if attached:
            break
    return "\n".join(filter(None, texts))


class PartsReader(LogReader):
    """Reads the results of the tools that both agents have."""

    rewrites = True

    def hear(self, message: str) -> bool:
        if own := _OWN_COMMAND.match(message):
            self.shell_escape(own[1], message[own.end() :].removesuffix("```").strip())
            return False
        return super().hear(message)

    def result(self, at: int | None, response: Record, status: str, shown: object) -> None:
        """`response` is what the model was given, and `shown` what the human saw."""
        failed = status == "error" or (not status and bool(response.get("error")))
        given = response.get("error") or response.get("output", response or string(shown))
        output = _unwrapped(output_of(given))
        if status == "cancelled" or (output.startswith(_CANCELLED) and not failed):
            if any(sign in output[:120] for sign in _REFUSALS):
                self.answer(at, "Rejected by the user", rejected=True)
            else:
                self.exited(at, "Stopped by the user", None)
                self.interrupt()
                if at is not None and self.steps[at].action == "edit":
                    self.steps[at] = self.steps[at]._replace(action="other", files=())
        elif at is not None and self.steps[at].tool == "run_shell_command":
            self._command(at, output, failed)
        else:
            self.answer(at, output, failed)
            if at is not None and not failed:
                self.take_diff(at, mapping(shown).get("fileDiff"))

    def _command(self, at: int, output: str, failed: bool) -> None:
        """A command that fails may be logged as a call that succeeded, with its exit code in the text."""
        if output.startswith((*_NOT_ENDED, *_TIMED_OUT)):
            self.exited(at, output, None, failed or output.startswith(_TIMED_OUT))
            return
        self.exited(at, *_shell_result(output, failed))

    @staticmethod
    def printed(result: str) -> str:
        return _shell_result(_unwrapped(result), True)[0]

    def answered(self, questions: object, answers: object) -> None:
        """The human's answers to a question tool, by each question's place or by its heading."""
        given = mapping(embedded(answers) if type(answers) is str else answers)
        given = mapping(given.get("answers")) or given
        for number, question in enumerate(mappings(questions)):
            answer = given.get(str(number)) or given.get(string(question.get("header")))
            self.decide(string(question.get("question")), string(answer))


def _unwrapped(result: str) -> str:
    text = without_tags(result, "hook_context").strip()
    if text.startswith("<untrusted_context>"):
        return text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    return text


def _shell_result(output: str, failed: bool) -> tuple[str, int | None, bool]:
    """What a command printed, its exit code, and whether it failed in another way."""
    code = None if failed else 0
    if masked := _MASKED.match(output):
        code = int(masked[1])
    elif trailers := [match for match in _TRAILER.finditer(output) if match[0]]:
        last = trailers[-1]
        output, failed = output[: last.start()], failed or last[2] not in (None, "(none)", "0")
        code = int(last[1]) if last[1] not in (None, "(none)") else None if failed else 0
    if output.startswith("Command: ") and "\nOutput: " in output:
        output = output.partition("\nOutput: ")[2]
    output = output.removeprefix("Output: ")
    return "" if output.strip() == "(empty)" else output, code, failed
