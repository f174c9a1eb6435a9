-- Every version of the team's notes, by the project's git remote.
CREATE TABLE team_note_versions (
    remote  TEXT NOT NULL,
    id      TEXT NOT NULL,
    note    TEXT NOT NULL,
    -- JSON: the ids of the versions that it replaces.
    parents TEXT NOT NULL,
    author  TEXT NOT NULL,
    time    REAL NOT NULL,
    -- Empty where the note was pruned.
    text    TEXT NOT NULL,
    -- 0: it has not left. 1: the server may have it. 2: the server has it.
    state   INTEGER NOT NULL,
    -- The change that made it, if that was on this machine.
    change  INTEGER REFERENCES changes (id) ON DELETE SET NULL,
    PRIMARY KEY (remote, id)
);
CREATE INDEX team_note_versions_by_note ON team_note_versions (remote, note);
CREATE INDEX team_note_versions_by_change ON team_note_versions (change) WHERE change IS NOT NULL;

-- The members' decisions as the server has them, with one row for each lesson.
CREATE TABLE team_decisions (
    remote      TEXT NOT NULL,
    author      TEXT NOT NULL,
    id          TEXT NOT NULL,
    kind        TEXT NOT NULL,
    time        REAL NOT NULL,
    reason      TEXT NOT NULL,
    -- Whether it was made on this machine.
    here        INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    text        TEXT NOT NULL,
    trajectory  INTEGER NOT NULL REFERENCES trajectories (key) ON DELETE CASCADE
);
CREATE INDEX team_decisions_by_id ON team_decisions (remote, author, id);
CREATE INDEX team_decisions_by_trajectory ON team_decisions (trajectory);

-- Ratings from other machines. `source` is an episode's or a team note's id here.
CREATE TABLE team_ratings (
    remote     TEXT NOT NULL,
    author     TEXT NOT NULL,
    id         TEXT NOT NULL,
    source     TEXT NOT NULL,
    helpful    INTEGER NOT NULL,
    time       REAL NOT NULL,
    trajectory INTEGER REFERENCES trajectories (key) ON DELETE CASCADE,
    PRIMARY KEY (remote, author, id)
) WITHOUT ROWID;
CREATE INDEX team_ratings_by_source ON team_ratings (source);
CREATE INDEX team_ratings_by_trajectory ON team_ratings (trajectory);

-- The proposal that it was about. Empty for older decisions, whose reasons were not written for a team.
ALTER TABLE decisions ADD COLUMN proposal TEXT NOT NULL DEFAULT '';
-- How many of that proposal's lessons came from sessions: with fewer left, one was forgotten.
-- 0 for a decision that concerns a personal note, and so never leaves the machine.
ALTER TABLE decisions ADD COLUMN shareable INTEGER NOT NULL DEFAULT 0;
UPDATE decisions SET shareable = (
    SELECT count(d.trajectory) FROM decisions d WHERE (d.change, d.detail) = (decisions.change, decisions.detail)
) WHERE change IN (SELECT id FROM changes WHERE summary NOT LIKE '% update %' AND summary NOT LIKE '% prune %');
