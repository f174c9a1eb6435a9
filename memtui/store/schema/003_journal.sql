-- A change is 'pending' while its files are written, then 'done', and perhaps 'undone'.
-- One that is still pending when its folder's lock is free was killed, and gets rolled back.
CREATE TABLE changes (
    id       INTEGER PRIMARY KEY,
    project  TEXT NOT NULL,
    state    TEXT NOT NULL,
    folder   BLOB NOT NULL,
    summary  TEXT NOT NULL,
    time     REAL NOT NULL,
    -- JSON: the folders that it had to create, outermost first.
    made     TEXT NOT NULL
);
CREATE INDEX changes_by_project ON changes (project);
CREATE INDEX changes_pending ON changes (folder) WHERE state = 'pending';

-- Names are blobs, because a file's name need not be valid text. NULL content is a missing file.
CREATE TABLE change_files (
    change INTEGER NOT NULL REFERENCES changes (id) ON DELETE CASCADE,
    file   BLOB NOT NULL,
    path   BLOB NOT NULL,
    mode   INTEGER,
    link   INTEGER NOT NULL,
    old    BLOB,
    new    BLOB
);
CREATE INDEX change_files_by_change ON change_files (change);

-- What counted as reviewed before a change, for its undo.
CREATE TABLE change_reviews (
    change   INTEGER NOT NULL REFERENCES changes (id) ON DELETE CASCADE,
    file     BLOB NOT NULL,
    reviewed BLOB
);
CREATE INDEX change_reviews_by_change ON change_reviews (change);

-- Versions go by folder and not by project, because two projects can share a memory folder.
CREATE TABLE note_folders (
    folder BLOB PRIMARY KEY,
    -- Of every file's stamp, so that an unchanged folder costs one lookup.
    digest TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE note_states (
    folder   BLOB NOT NULL,
    file     BLOB NOT NULL,
    stamp    TEXT NOT NULL,
    time     REAL NOT NULL,
    seen     BLOB,
    reviewed BLOB,
    PRIMARY KEY (folder, file)
);

CREATE TABLE note_versions (
    id      INTEGER PRIMARY KEY,
    folder  BLOB NOT NULL,
    file    BLOB NOT NULL,
    time    REAL NOT NULL,
    author  TEXT NOT NULL,
    content BLOB
);
CREATE INDEX note_versions_by_file ON note_versions (folder, file);
