"""OpenCode: sessions in its database, of version 1 or 2, or exported from it."""

from __future__ import annotations

from memtui.trajectories.description import Description, Place, Resume

AGENT = Description(
    name="opencode",
    title="OpenCode",
    short="opencode",
    version=1,
    home=("$XDG_CONFIG_HOME/opencode", "~/.config/opencode"),
    places=(Place("opencode", ("opencode*.db",), ("$XDG_DATA_HOME", "~/.local/share"), "OPENCODE_DB"),),
    resume=Resume(("opencode", "--session", "{session}")),
)
