import pytest

from tests.agents.client import remember_work
from tests.support import write_config


@pytest.fixture
def past(folders, memory):
    """The log of a synced session that solved `TASK`."""
    # A busy machine must not turn into a missed deadline.
    write_config(folders, "[hook]\ndeadline = 50\n")
    return remember_work(folders, memory)
