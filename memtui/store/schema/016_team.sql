-- The projects that the user shares with a team, or did.
CREATE TABLE team_shares (
    remote   TEXT PRIMARY KEY,
    -- The checkout in which it was shared, under which the others' work is kept.
    project  TEXT NOT NULL,
    -- 'shared'; 'lost' while the role may not read it; 'ending' until the server knows; 'ended'.
    state    TEXT NOT NULL,
    -- As the server had them last: the sharer's token, and who may read, in JSON.
    token    TEXT NOT NULL,
    members  TEXT NOT NULL DEFAULT 'null',
    -- Counts what was forgotten or made private, and how much of that the server has been told.
    erasures INTEGER NOT NULL DEFAULT 0,
    told     INTEGER NOT NULL DEFAULT 0,
    -- A digest of the state of this machine's sessions when they had all been sent.
    stamp    INTEGER,
    synced   REAL
) WITHOUT ROWID;

-- How far a project has been pulled. It holds only while the server has the same `witness`.
CREATE TABLE team_cursors (
    remote   TEXT PRIMARY KEY REFERENCES team_shares ON DELETE CASCADE,
    snapshot TEXT NOT NULL,
    witness  TEXT NOT NULL
) WITHOUT ROWID;

-- Sessions that the server may hold, by digests: of the id, and of the names under which it and the
-- session that it is a subagent of would be forgotten. A row outlives its trajectory.
CREATE TABLE team_sent (
    remote TEXT NOT NULL REFERENCES team_shares ON DELETE CASCADE,
    id     INTEGER NOT NULL,
    name   INTEGER NOT NULL,
    root   INTEGER NOT NULL,
    -- Of what it was made from. NULL until the server has it.
    made   INTEGER,
    PRIMARY KEY (remote, id)
) WITHOUT ROWID;

-- Digests of the ids of sessions that are never sent. `lifted` stays until the server has been told.
CREATE TABLE team_private (
    digest INTEGER PRIMARY KEY,
    lifted INTEGER NOT NULL DEFAULT 0
);

CREATE TRIGGER team_erasure AFTER INSERT ON forgotten
BEGIN
    UPDATE team_shares SET erasures = erasures + 1;
END;

CREATE TRIGGER stamp_goes_with_vector AFTER INSERT ON episode_vectors
BEGIN
    DELETE FROM state WHERE name = 'logged.stamp';
END;
