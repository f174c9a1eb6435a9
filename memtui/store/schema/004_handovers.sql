-- Payloads that an agent really received. One payload may be handed over more than once.
CREATE TABLE handovers (
    key     INTEGER PRIMARY KEY,
    payload TEXT NOT NULL,
    project TEXT NOT NULL,
    session TEXT NOT NULL, -- empty when the caller did not say
    via     TEXT NOT NULL,
    time    REAL NOT NULL,
    task    TEXT NOT NULL,
    text    TEXT NOT NULL,
    tokens  INTEGER NOT NULL,
    curator TEXT NOT NULL,
    helpful INTEGER,
    UNIQUE (payload, session, time)
);
CREATE INDEX handovers_by_project ON handovers (project, time);
CREATE INDEX handovers_by_session ON handovers (session);

CREATE TABLE handover_sources (
    handover   INTEGER NOT NULL REFERENCES handovers (key) ON DELETE CASCADE,
    position   INTEGER NOT NULL,
    kind       TEXT NOT NULL,
    id         TEXT NOT NULL,
    project    TEXT NOT NULL,
    trajectory INTEGER REFERENCES trajectories (key) ON DELETE CASCADE,
    detail     TEXT NOT NULL, -- JSON: title, citations and ranking signals
    helpful    INTEGER,
    PRIMARY KEY (handover, position)
) WITHOUT ROWID;
CREATE INDEX handover_sources_by_trajectory ON handover_sources (trajectory);
CREATE INDEX handover_sources_by_id ON handover_sources (id);

-- A payload quotes its sources, so it cannot outlive any of them.
CREATE TRIGGER handover_goes_with_source AFTER DELETE ON handover_sources
BEGIN
    DELETE FROM handovers WHERE key = old.handover;
END;

-- Its task is a prompt of the trajectory that it was given in. When the session is unknown, that may be
-- one with the same task, or whichever was under way when an agent asked.
CREATE TRIGGER handover_goes_with_session BEFORE DELETE ON trajectories
BEGIN
    DELETE FROM handovers WHERE session = old.session AND session != '' AND NOT old.subagent;
    DELETE FROM handovers WHERE session = '' AND project = old.project
        AND substr(task, 1, 160) IN (SELECT substr(task, 1, 160) FROM episodes WHERE trajectory = old.key);
    DELETE FROM handovers WHERE project = old.project AND time BETWEEN old.time AND old.last_time
        AND via = 'mcp';
END;
