-- What light sleep read from one log file or one episode, so that it is not read again.
CREATE TABLE staged (
    project    TEXT NOT NULL,
    source     TEXT NOT NULL,
    -- Changes with the source, and with the way it is read.
    stamp      TEXT NOT NULL,
    trajectory INTEGER REFERENCES trajectories (key) ON DELETE CASCADE,
    lessons    TEXT NOT NULL, -- JSON
    UNIQUE (project, source)
);
CREATE INDEX staged_by_trajectory ON staged (trajectory);

-- Themes and diary entries. Both quote lessons, so both go through `quotes` when a trajectory is forgotten.
CREATE TABLE themes (
    key     INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    id      TEXT NOT NULL,
    -- 1: found by the last dream. 0: proposed by an agent or the human, and kept across dreams.
    dreamt  INTEGER NOT NULL,
    -- NULL when no gate applies. Most themes are said once, and the queue need not load those.
    recalls INTEGER,
    data    TEXT NOT NULL, -- JSON
    UNIQUE (project, id)
);

CREATE TABLE diary (
    key     INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    day     TEXT NOT NULL,
    -- Of what the dream left behind. A dream that would leave the same writes no entry.
    digest  TEXT NOT NULL,
    data    TEXT NOT NULL -- JSON: counts, and no wording
);
CREATE INDEX diary_by_project ON diary (project, day);

CREATE TABLE diary_themes (
    key   INTEGER PRIMARY KEY,
    entry INTEGER NOT NULL REFERENCES diary (key) ON DELETE CASCADE,
    data  TEXT NOT NULL -- JSON
);
CREATE INDEX diary_themes_by_entry ON diary_themes (entry);

CREATE TABLE quotes (
    trajectory  INTEGER NOT NULL REFERENCES trajectories (key) ON DELETE CASCADE,
    theme       INTEGER REFERENCES themes (key) ON DELETE CASCADE,
    diary_theme INTEGER REFERENCES diary_themes (key) ON DELETE CASCADE
);
CREATE INDEX quotes_by_trajectory ON quotes (trajectory);
CREATE INDEX quotes_by_theme ON quotes (theme);
CREATE INDEX quotes_by_diary_theme ON quotes (diary_theme);

CREATE TRIGGER quotes_go_with_trajectory BEFORE DELETE ON trajectories
BEGIN
    DELETE FROM themes WHERE key IN (SELECT theme FROM quotes WHERE trajectory = old.key);
    DELETE FROM diary_themes WHERE key IN (SELECT diary_theme FROM quotes WHERE trajectory = old.key);
END;

-- One row for each lesson that a decision was about. It counts only while its change is done.
CREATE TABLE decisions (
    change      INTEGER NOT NULL REFERENCES changes (id) ON DELETE CASCADE,
    kind        TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    -- Kept so that a rewording is known even after the log is gone.
    text        TEXT NOT NULL,
    -- A day (snooze, drop), a day and the written text's fingerprint (approve), or a reason (reject).
    detail      TEXT NOT NULL,
    trajectory  INTEGER REFERENCES trajectories (key) ON DELETE CASCADE
);
CREATE INDEX decisions_by_change ON decisions (change);
CREATE INDEX decisions_by_trajectory ON decisions (trajectory);
