"""Logs that the real clients wrote, read with no client at hand."""

import pytest

from memtui import Memory
from tests.clients import captured, expected, shop


@pytest.fixture(params=sorted(log.name.partition(".")[0] for log in captured.LOGS.iterdir()))
def client(request):
    return request.param


@pytest.fixture
def memory(client, folders):
    with Memory(cwd=captured.restore(client, folders)) as opened:
        assert not opened.sync().problems
        yield opened


def test_every_session_is_one_episode_named_by_its_task(memory):
    tasks = [shop.FIRST_TASK, shop.SECOND_TASK, shop.THIRD_TASK, shop.HELPERS_TASK, shop.LAST_TASK]
    assert sorted(episode.task for episode in memory.trajectories.episodes()) == sorted(tasks)


def test_a_run_that_fails_twice_is_patched_and_passes(client, memory):
    expected.check_repair(memory, client)


def test_payloads_are_not_read_back_as_anyones_words(memory):
    expected.check_payloads_are_nobodys_words(memory)


def test_a_subagent_is_read_with_its_task_and_parent(memory):
    expected.check_delegation(memory)


def test_the_set_up_error_has_its_fix(memory):
    assert shop.SET_UP in memory.fixes.for_failure(shop.TEST, shop.SET_UP_ERROR).text


@pytest.mark.parametrize("client", ["openclaw"])
def test_a_brief_given_in_a_subagents_own_session_joins_its_episode(memory):
    helper = expected.episode_of(memory, shop.HELPERS_TASK)
    brief = memory.briefs.write(helper.session)
    memory.handovers.keep_pending(brief, helper.session, "hook", at=helper.time - 1, moment="start")
    assert [given.episode for given in memory.handovers.recent()] == [helper]
