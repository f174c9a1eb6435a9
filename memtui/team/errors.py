"""The failures that are particular to a team's server."""

from memtui.errors import MemtuiError


class ServerAway(MemtuiError):
    """It cannot be reached or logged in to, or the connection broke."""


class Refused(MemtuiError):
    """The role may not do that."""

    exit_code = 3
