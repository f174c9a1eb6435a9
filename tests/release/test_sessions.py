"""A store from before episodes had titles lists its sessions, and a sync fills in the rest."""

from tests.release.test_store import SUBAGENT, UPLOAD


def test_sessions_before_and_after_the_logs_are_read_again(store):
    before = {one["id"]: one for one in store.json("sessions")}
    assert SUBAGENT not in before
    assert all(episode["title"] for one in before.values() for episode in one["episodes"])
    assert before[UPLOAD]["seconds"] == 0
    store.json("sync")
    after = {one["id"]: one for one in store.json("sessions")}
    assert after.keys() == before.keys()
    assert after[UPLOAD]["seconds"] > 0
