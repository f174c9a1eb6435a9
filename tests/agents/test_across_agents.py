"""Memory follows a person from one agent to another."""

import pytest

from tests.agents.client import SIMILAR, TASK, prompt
from tests.other_logs import FOUND
from tests.support import write_config

ERROR = "ModuleNotFoundError: No module named 'upload_schema'"


@pytest.mark.parametrize("Log", [Log for Log in FOUND if Log.has_results])
def test_a_fix_made_in_one_agent_reaches_the_next_task_in_another(memory, folders, Log):
    write_config(folders, "[hook]\ndeadline = 50\n")
    log = (
        Log(folders.project).prompt(TASK).run("pytest", ERROR, 1).run("python generate_schema.py", "Wrote it")
    )
    log.run("pytest", "1 failed", 1).edit("upload/retry.py").run("pytest", "5 passed")
    log.reply("The upload test failed because the retry timeout was too short.").save(folders.user)
    memory.sync()
    payload = prompt(folders.project, SIMILAR)
    assert "upload/retry.py" in payload
    assert "the retry timeout was too short" in payload
