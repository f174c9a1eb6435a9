"""Builders of invented logs for Gemini CLI, Qwen Code, Copilot CLI, OpenCode and Cursor.

They share their methods, so one test runs for all. `save` writes to the usual place in a home folder.
"""

import hashlib
import json
import re
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

from tests.logs import START, Log


class OtherLog(Log):
    has_results = True
    home = ""

    def __init__(self, cwd="/w/shop", session=None, time=START, parent=None):
        super().__init__(cwd, session, time)
        self.parent, self.prompts, self.count = parent, [], 0
        self.open()

    def open(self):
        pass

    def new_id(self):
        self.count += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.session} {self.count}"))

    def file(self, name):
        return self.cwd + ("\\" if "\\" in self.cwd else "/") + name

    def save(self, user):
        return self.write(Path(user, self.home))


class GeminiLog(OtherLog):
    agent, home = "gemini", ".gemini"

    def open(self):
        self.hash = hashlib.sha256(self.cwd.encode()).hexdigest()
        self.folder, self.marked = "shop", True
        kind = "subagent" if self.parent else "main"
        self.raw(
            {"sessionId": self.session, "projectHash": self.hash, "startTime": self._stamp(), "kind": kind}
        )

    def place(self):
        own = f"session-2031-05-04T09-00-{self.session[:8]}"
        return (
            f"tmp/{self.folder}/chats/{f'{self.parent.session}/{self.session}' if self.parent else own}.jsonl"
        )

    def write(self, home):
        path = super().write(home)
        if self.marked:
            Path(home, "tmp", self.folder, ".project_root").write_text(self.cwd)
        return path

    def message(self, kind, content, settled=True, **fields):
        self.last = {
            "id": self.new_id(),
            "timestamp": self._stamp(),
            "type": kind,
            "content": content,
            **fields,
        }
        self.raw(self.last)
        return self.raw({"$set": {"lastUpdated": self.last["timestamp"]}}) if settled else self

    def prompt(self, text, context=""):
        hook = f"<hook_context>{context}</hook_context>\n\n" * bool(context)
        self.message("user", [{"text": hook + text}, {"text": hook}])
        self.prompts.append(self.last["id"])
        return self

    def reply(self, text):
        return self.message("gemini", text)

    def tool(self, name, args, output, status="success", **fields):
        call = {"id": self.new_id(), "name": name, "args": args, "status": "scheduled"}
        result = [{"functionResponse": {"id": call["id"], "name": name, "response": {"output": output}}}]
        self.message("gemini", "").raw(self.last | {"toolCalls": [call]})
        self.raw(self.last | {"toolCalls": [call | {"status": status, "result": result, **fields}]})
        return self.message("user", result)

    def run(self, command, output="", code=0):
        text = (
            f"Output: {output or '(empty)'}\n" + f"Exit Code: {code}\n" * bool(code) + "Process Group PGID: 7"
        )
        return self.tool(
            "run_shell_command", {"command": command}, f"<untrusted_context>\n{text}\n</untrusted_context>"
        )

    def edit(self, name):
        return self.tool(
            "replace", {"file_path": self.file(name), "old_string": "old", "new_string": "new"}, "Done"
        )

    def refuse(self, command):
        reason = "[Operation Cancelled] Reason: User denied execution."
        return self.tool("run_shell_command", {"command": command}, reason, "cancelled")

    def delegate(self, child, task):
        return self.tool("invoke_agent", {"prompt": task}, "Done", agentId=child.session)

    def interrupt(self):
        return self.message("info", "Request cancelled.")

    def compact(self):
        self.message("user", [{"text": "<state_snapshot>so far</state_snapshot>"}], settled=False)
        self.message("gemini", [{"text": "Got it."}], settled=False)
        self.message("user", [{"text": "a copy of the last request"}], settled=False)
        return self.raw({"$patch": {"removeIds": self.prompts[:]}})

    def rewind(self):
        return self.raw({"$rewindTo": self.prompts.pop()})


class GeminiDocument(GeminiLog):
    """The older form: one document, which holds each message's last form."""

    def place(self):
        return super().place().removesuffix("l")

    def compact(self):
        return self.message("user", "<state_snapshot>so far</state_snapshot>")

    def messages(self):
        kept = {}
        for record in self.records[1:]:
            if "$rewindTo" in record:
                kept = dict(list(kept.items())[: list(kept).index(record["$rewindTo"])])
            elif "id" in record:
                kept[record["id"]] = record
        return list(kept.values())

    def data(self):
        document = self.records[0] | {"lastUpdated": self.clock.isoformat(), "messages": self.messages()}
        return json.dumps(document, indent=2).encode()

    def resumed(self):
        """The file of lines into which a newer version copies it."""
        log = GeminiLog(self.cwd, self.session)
        log.records, log.count, log.clock = [self.records[0], *self.messages()], self.count, self.clock
        return log


class QwenLog(OtherLog):
    agent, home, last = "qwen", ".qwen", None

    def place(self):
        own = f"chats/{self.session}"
        own = f"subagents/{self.parent.session}/agent-helper-{self.session}" if self.parent else own
        return f"projects/{re.sub('[^A-Za-z0-9]', '-', self.cwd)}/{own}.jsonl"

    def record(self, kind, *parts, **fields):
        common = {"uuid": self.new_id(), "parentUuid": self.last, "sessionId": (self.parent or self).session}
        common |= {"timestamp": self._stamp(), "type": kind, "cwd": self.cwd, "version": "0.24.4"}
        common |= {"agentId": f"helper-{self.session}"} if self.parent else {}
        self.last = common["uuid"]
        return self.raw(common | ({"message": {"parts": list(parts)}} if parts else {}) | fields)

    def prompt(self, text, context=""):
        self.prompts.append(self.last)
        hook = f"<qwen:user-prompt-submit-context>\n{context}\n</qwen:user-prompt-submit-context>"
        return self.record("user", {"text": text}, {"text": hook}, provenance="real_user")

    def reply(self, text):
        return self.record("assistant", {"text": text})

    def tool(self, name, args, output, status="success", id=None, shown=""):
        id = id or self.new_id()
        self.record("assistant", {"functionCall": {"id": id, "name": name, "args": args}})
        response = {
            "id": id,
            "name": name,
            "response": {"output" if status == "success" else "error": output},
        }
        details = {"callId": id, "status": status, "resultDisplay": shown}
        return self.record("tool_result", {"functionResponse": response}, toolCallResult=details)

    def run(self, command, output="", code=0):
        text = f"Command: {command}\nDirectory: (root)\nOutput: {output or '(empty)'}\nError: (none)\n"
        text += f"Exit Code: {code}\nSignal: (none)\nProcess Group PGID: (none)"
        return self.tool("run_shell_command", {"command": command}, text)

    def edit(self, name):
        return self.tool(
            "edit", {"file_path": self.file(name), "old_string": "old", "new_string": "new"}, "Done"
        )

    def refuse(self, command):
        reason = "[Operation Cancelled] Reason: User did not allow tool call"
        return self.tool("run_shell_command", {"command": command}, reason, "cancelled")

    def delegate(self, child, task):
        return self.tool(
            "agent", {"prompt": task}, "Done", id=child.session, shown={"subagentName": "helper"}
        )

    def interrupt(self):
        return self.record("system", subtype="turn_result", systemPayload={"state": "cancelled"})

    def compact(self):
        return self.record("system", subtype="chat_compression", systemPayload={})

    def rewind(self):
        self.last = self.prompts.pop()
        return self.record("system", subtype="rewind", systemPayload={})


class CopilotLog(OtherLog):
    agent, home, subagent = "copilot", ".copilot", ""

    def open(self):
        self.event(
            "session.start", sessionId=self.session, version=1, context={"cwd": self.cwd, "branch": "main"}
        )

    def place(self):
        return f"session-state/{self.session}/events.jsonl"

    def event(self, kind, **data):
        before = next((r["id"] for r in reversed(self.records) if isinstance(r, dict)), None)
        record = {
            "type": kind,
            "data": data,
            "id": self.new_id(),
            "timestamp": self._stamp(),
            "parentId": before,
        }
        return self.raw(record | ({"agentId": self.subagent} if self.subagent else {}))

    def prompt(self, text, context=""):
        self.prompts.append(len(self.records))
        return self.event("user.message", content=text, transformedContent=f"{text}\n{context}")

    def reply(self, text):
        return self.event("assistant.message", content=text)

    def tool(self, name, arguments, output="", **ending):
        id = self.new_id()
        self.event("tool.execution_start", toolCallId=id, toolName=name, arguments=arguments)
        ending = ending or {"success": True, "result": {"content": output}}
        return self.event("tool.execution_complete", toolCallId=id, **ending)

    def run(self, command, output="", code=0):
        return self.tool(
            "bash", {"command": command}, f"{output}\n<shellId: 0 completed with exit code {code}>"
        )

    def edit(self, name):
        return self.tool("edit", {"path": self.file(name), "old_str": "old", "new_str": "new"}, "Done")

    def refuse(self, command):
        error = {"message": "The user rejected this tool call.", "code": "rejected"}
        return self.tool("bash", {"command": command}, success=False, error=error)

    def interrupt(self):
        return self.event("abort", reason="user_initiated")

    def compact(self):
        return self.event("session.compaction_complete", success=True, summaryContent="so far")

    def rewind(self):
        del self.records[self.prompts.pop() :]
        return self


class CursorLog(OtherLog):
    agent, home, has_results = "cursor", ".cursor", False

    def place(self):
        own = f"{self.parent.session}/subagents" if self.parent else self.session
        name = re.sub("[^A-Za-z0-9]+", "-", self.cwd).strip("-")
        return f"projects/{name}/agent-transcripts/{own}/{self.session}.jsonl"

    def said(self, role, **block):
        return self.raw({"role": role, "message": {"content": [block]}})

    def prompt(self, text, context=""):
        return self.said(
            "user", type="text", text=f"<hook>{context}</hook>\n<user_query>\n{text}\n</user_query>"
        )

    def reply(self, text):
        return self.said("assistant", type="text", text=f"{text}\n\n[REDACTED]")

    def run(self, command, output="", code=0):
        return self.said("assistant", type="tool_use", name="Shell", input={"command": command})

    def edit(self, name):
        change = {"path": self.file(name), "old_string": "old", "new_string": "new"}
        return self.said("assistant", type="tool_use", name="StrReplace", input=change)

    def interrupt(self):
        return self.raw({"type": "turn_ended", "status": "aborted"})


_ROWS = "id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT"
_SESSION = (
    "id TEXT PRIMARY KEY, parent_id, directory, title, version, share_url, revert, time_created, time_updated"
)
LOGIN = "refresh-token-of-the-account"


class OpenCodeLog(OtherLog):
    """A session in a database of version 1. `records` holds its messages."""

    agent, home, version = "opencode", ".local/share/opencode", "1.19.5"
    revert = None

    def place(self):
        return "opencode.db"

    def now(self):
        self._stamp()
        return int(self.clock.timestamp() * 1000)

    def message(self, role, *parts, **fields):
        id = f"msg_{self.new_id()}"
        info = {"id": id, "sessionID": self.session, "role": role, "time": {"created": self.now()}, **fields}
        own = {"sessionID": self.session, "messageID": id}
        parts = [part | own | {"id": f"prt_{id}_{at}"} for at, part in enumerate(parts)]
        return self.raw({"info": info, "parts": parts})

    def prompt(self, text, context=""):
        self.prompts.append(len(self.records))
        return self.message(
            "user", {"type": "text", "text": context, "synthetic": True}, {"type": "text", "text": text}
        )

    def reply(self, text):
        return self.message("assistant", {"type": "text", "text": text})

    def tool(self, name, arguments, **state):
        state = {"status": "completed", "input": arguments, **state}
        return self.message(
            "assistant", {"type": "step-start"}, {"type": "tool", "tool": name, "state": state}
        )

    def run(self, command, output="", code=0):
        return self.tool("bash", {"command": command}, output=output, metadata={"exit": code})

    def edit(self, name):
        return self.tool(
            "edit", {"filePath": self.file(name), "oldString": "old", "newString": "new"}, output="Done"
        )

    def refuse(self, command):
        error = "The user rejected permission to use this specific tool call."
        return self.tool("bash", {"command": command}, status="error", error=error)

    def delegate(self, child, task):
        return self.tool("task", {"prompt": task}, output="Done", metadata={"sessionId": child.session})

    def interrupt(self):
        return self.message("assistant", error={"name": "MessageAbortedError"})

    def compact(self):
        return self.message("user", {"type": "compaction"}).message(
            "assistant", {"type": "text", "text": "so far"}, summary=True
        )

    def rewind(self):
        del self.records[self.prompts.pop() :]
        return self

    def write(self, home):
        (path := Path(home, self.place())).parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("CREATE TABLE IF NOT EXISTS account AS SELECT ? AS refresh_token", (LOGIN,))
            db.execute("CREATE TABLE IF NOT EXISTS event_sequence (aggregate_id PRIMARY KEY, seq)")
            db.execute("REPLACE INTO event_sequence VALUES (?, ?)", (self.session, self.count))
            table = "session" if self.version < "2" else "session_v2"
            start, revert = int(self.start.timestamp() * 1000), self.revert and json.dumps(self.revert)
            row = (
                self.session,
                self.parent and self.parent.session,
                self.cwd,
                None,
                self.version,
                LOGIN,
                revert,
            )
            db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({_SESSION})")
            db.execute(f"REPLACE INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, start, start))
            self.insert(db)
        return path

    def insert(self, db):
        for table, more in (("message", ""), ("part", ", message_id TEXT")):
            db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({_ROWS}{more})")
            db.execute(f"DELETE FROM {table} WHERE session_id = ?", (self.session,))
        for message in self.records:
            info, time = message["info"], message["info"]["time"]["created"]
            db.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", self.row(info, time))
            for part in message["parts"]:
                db.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", (*self.row(part, time), info["id"]))

    def row(self, fields, time):
        data = {key: value for key, value in fields.items() if key not in ("id", "sessionID", "messageID")}
        return fields["id"], self.session, time, time, json.dumps(data)

    def data(self):
        """What `opencode export` prints."""
        info = {"id": self.session, "directory": self.cwd, "version": self.version}
        info |= {"time": {"created": int(self.start.timestamp() * 1000)}}
        info |= {"parentID": self.parent.session} if self.parent else {}
        return json.dumps({"info": info, "messages": self.records}, indent=2).encode()


class OpenCode2Log(OpenCodeLog):
    version = "2.0.3"

    def message(self, role, *parts, **fields):
        record = {"id": f"msg_{self.new_id()}", "type": role, "time": {"created": self.now()}, **fields}
        return self.raw(record | ({"content": list(parts)} if parts else {}))

    def prompt(self, text, context=""):
        self.prompts.append(len(self.records))
        return self.message("user", text=text).message("system", text=context)

    def tool(self, name, arguments, output="", error=None, **state):
        state = {
            "status": "completed",
            "input": arguments,
            "content": [{"type": "text", "text": output}],
            **state,
        }
        state |= {"error": {"type": "permission.rejected", "message": error}} if error else {}
        name = {"bash": "shell", "task": "subagent"}.get(name, name)
        return self.message("assistant", {"type": "tool", "id": "call", "name": name, "state": state})

    def interrupt(self):
        return self.message("assistant", error={"type": "aborted", "message": "Step interrupted"})

    def compact(self):
        return self.message("compaction", status="completed", summary="so far")

    def insert(self, db):
        db.execute(f"CREATE TABLE IF NOT EXISTS session_message ({_ROWS}, type TEXT, seq INTEGER)")
        db.execute("DELETE FROM session_message WHERE session_id = ?", (self.session,))
        for at, message in enumerate(self.records):
            row = self.row({k: v for k, v in message.items() if k != "type"}, message["time"]["created"])
            db.execute(
                "INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, message["type"], at * 3)
            )


class OpenCodeExport(OpenCodeLog):
    """Sync does not look for these, so `save` puts it in the home folder."""

    home, write = "", Log.write

    def place(self):
        return f"{self.session}.json"


FOUND = [GeminiLog, GeminiDocument, QwenLog, CopilotLog, CursorLog, OpenCodeLog, OpenCode2Log]
ALL = [*FOUND, OpenCodeExport]
