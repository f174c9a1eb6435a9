-- What each call to a model cost. It holds no text and no project, so forgetting cannot reset the daily cap.
CREATE TABLE model_calls (
    id      INTEGER PRIMARY KEY,
    time    REAL NOT NULL,
    purpose TEXT NOT NULL,
    model   TEXT NOT NULL,
    tokens  INTEGER NOT NULL,
    error   TEXT NOT NULL
);
CREATE INDEX model_calls_by_time ON model_calls (time);

-- What was sent and answered. A row with a digest is also the cache.
CREATE TABLE model_texts (
    call    INTEGER PRIMARY KEY REFERENCES model_calls (id) ON DELETE CASCADE,
    project TEXT NOT NULL,
    digest  TEXT,
    sent    TEXT NOT NULL,
    reply   TEXT NOT NULL DEFAULT ''
);
CREATE INDEX model_texts_by_digest ON model_texts (digest);

-- The trajectories that a call quoted. Forgetting any one of them erases the call's texts.
CREATE TABLE model_quotes (
    trajectory INTEGER NOT NULL REFERENCES trajectories (key) ON DELETE CASCADE,
    call       INTEGER NOT NULL,
    PRIMARY KEY (trajectory, call)
) WITHOUT ROWID;

CREATE TRIGGER model_quote_forgotten AFTER DELETE ON model_quotes BEGIN
    DELETE FROM model_texts WHERE call = OLD.call;
END;
