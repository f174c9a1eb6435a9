"""Invented runs in OpenAI's chat form, for `Memory.record`."""

import json
import os

DAY = "2031-05-04T10:00:00Z"


def user(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def call(tool, output="", *, error=False, **arguments):
    id = os.urandom(4).hex()
    request = {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [request]},
        {"role": "tool", "tool_call_id": id, "content": output, "is_error": error},
    ]


def run(command, output="", *, error=False):
    return call("bash", output, error=error, command=command)


def edit(file, old="", new="pass"):
    return call("edit", "done", file_path=file, old_string=old, new_string=new)


def acts(*pairs):
    return [m for action, seen in pairs for m in [*agent(action), {"role": "tool", "content": seen}]]


def keep(memory, task, *parts, success=True, id=None, time=DAY):
    return memory.record(task, [message for part in parts for message in part], success, id=id, time=time)


def keep_upload_fix(memory, id="upload-1"):
    return keep(
        memory,
        "fix the flaky upload test",
        agent("Sure! Let me look at the upload test first."),
        run("git status", "On branch main"),
        call("read", "DUMPED = 1\n" * 200, file_path="shop/upload.py"),
        run("pytest tests/test_upload.py", "ModuleNotFoundError: No module named 'boto3'", error=True),
        run("pip install -e '.[s3]'", "Successfully installed boto3"),
        run("pytest tests/test_upload.py", "1 passed"),
        edit("shop/upload.py", "TIMEOUT = 1", "TIMEOUT = 30"),
        user("No, don't add sleeps to the upload test. Use the fake clock."),
        edit(
            "tests/test_upload.py", "def test_upload():\n    sleep(2)", "def test_upload(clock):\n    tick()"
        ),
        run("pytest tests/test_upload.py", "1 passed"),
        run("pytest tests/test_upload.py", "1 passed"),
        agent("The upload test was flaky because the client gave up after one second. Let me know!"),
        user("thanks!"),
        id=id,
    )


def keep_egg(memory, task="cool an egg and put it in the microwave", id="egg-1"):
    return keep(
        memory,
        task,
        acts(
            ("go to cabinet 1", "The cabinet 1 is closed."),
            ("open cabinet 1", "You open the cabinet 1. In it, you see a bowl 1."),
            ("go to countertop 2", "On the countertop 2, you see nothing."),
            ("go to countertop 1", "On the countertop 1, you see an egg 1 and a knife 1."),
            ("take egg 1 from countertop 1", "You pick up the egg 1 from the countertop 1."),
            ("cool egg 1 with sinkbasin 1", "Nothing happens."),
            ("go to fridge 1", "The fridge 1 is closed."),
            ("cool egg 1 with fridge 1", "You cool the egg 1 using the fridge 1."),
            ("go to microwave 1", "The microwave 1 is closed."),
            ("open microwave 1", "You open the microwave 1."),
            ("put egg 1 in/on microwave 1", "You put the egg 1 in/on the microwave 1."),
        ),
        id=id,
    )


def body(payload):
    """The cited lines, without the opening and the headings."""
    return "\n".join(line.text for line in payload.lines if line.text[2:3] == "#")
