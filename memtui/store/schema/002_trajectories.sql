CREATE TABLE trajectories (
    -- Never used twice, because the search index may still hold a forgotten one.
    key         INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL,
    project     TEXT NOT NULL,
    agent       TEXT NOT NULL DEFAULT 'generic',
    session     TEXT NOT NULL DEFAULT '',
    subagent    INTEGER NOT NULL DEFAULT 0,
    parent      TEXT NOT NULL DEFAULT '',
    source      TEXT NOT NULL DEFAULT '',
    encoding    TEXT NOT NULL DEFAULT 'utf-8',
    -- The id that the log itself gives. It differs from `id` when another log had it first.
    claimed     TEXT NOT NULL DEFAULT '',
    -- Whether the log had named its folder when `project` was chosen.
    settled     INTEGER NOT NULL DEFAULT 1,
    -- Logs that open with the same record are a family: each leaves out what lower ranks hold.
    family      TEXT NOT NULL DEFAULT '',
    rank        INTEGER,
    replayed    TEXT NOT NULL DEFAULT '',
    size        INTEGER NOT NULL DEFAULT 0,
    -- 0: episodes are current. 1: the archive is ahead of them. 2: only the log's end was read again.
    unread      INTEGER NOT NULL DEFAULT 0,
    title       TEXT NOT NULL DEFAULT '',
    time        REAL,
    last_time   REAL,
    prompts     INTEGER NOT NULL DEFAULT 0,
    tool_calls  INTEGER NOT NULL DEFAULT 0,
    tool_errors INTEGER NOT NULL DEFAULT 0,
    UNIQUE (id, project)
);
CREATE INDEX trajectories_by_project ON trajectories (project);
CREATE INDEX trajectories_by_session ON trajectories (session);
CREATE INDEX trajectories_by_parent ON trajectories (parent) WHERE parent != '';
CREATE INDEX trajectories_by_family ON trajectories (family) WHERE family != '';
CREATE INDEX trajectories_unread ON trajectories (unread) WHERE unread != 0;

-- The archive's files, with how much of each is listed in `chunks`.
CREATE TABLE packs (
    id      INTEGER PRIMARY KEY,
    size    INTEGER NOT NULL,
    -- It holds forgotten bytes, and waits to be rewritten without them.
    spoiled INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE chunks (
    trajectory INTEGER NOT NULL REFERENCES trajectories (key) ON DELETE CASCADE,
    -- Empty for the log; else a file that goes with it, such as an offloaded tool result.
    name       TEXT NOT NULL,
    version    INTEGER NOT NULL,
    start      INTEGER NOT NULL,
    size       INTEGER NOT NULL,
    -- Line feeds from the start of the file to the end of this chunk.
    lines      INTEGER NOT NULL,
    pack       INTEGER NOT NULL,
    offset     INTEGER NOT NULL,
    length     INTEGER NOT NULL,
    PRIMARY KEY (trajectory, name, version, start)
) WITHOUT ROWID;

-- Files as they were when last looked at. Paths are digests, so a skipped file leaves no name here.
CREATE TABLE seen (
    path  INTEGER PRIMARY KEY,
    stamp INTEGER NOT NULL,
    kept  INTEGER NOT NULL
);

-- Digests of ids that sync must not bring back. `project` is empty unless the id is a generic record's.
CREATE TABLE forgotten (
    digest  INTEGER NOT NULL,
    project TEXT NOT NULL,
    PRIMARY KEY (digest, project)
) WITHOUT ROWID;

-- An episode's id is its trajectory's id, then ':', `line`, '.' and `block`.
CREATE TABLE episodes (
    key          INTEGER PRIMARY KEY,
    trajectory   INTEGER NOT NULL REFERENCES trajectories (key) ON DELETE CASCADE,
    line         INTEGER NOT NULL,
    block        INTEGER NOT NULL,
    digest       INTEGER NOT NULL,
    time         REAL,
    steps        INTEGER NOT NULL,
    prompts      INTEGER NOT NULL,
    tool_calls   INTEGER NOT NULL,
    errors       INTEGER NOT NULL,
    tokens       INTEGER NOT NULL,
    -- The outcome as read from the log. `judged_episodes` lays marks over it.
    result       TEXT NOT NULL,
    judge        TEXT NOT NULL,
    reason       TEXT NOT NULL,
    task         TEXT NOT NULL,
    -- One path a line.
    files_read   TEXT NOT NULL,
    files_edited TEXT NOT NULL,
    UNIQUE (trajectory, line, block)
);
CREATE INDEX episodes_by_time ON episodes (time);

-- An episode's steps: redacted, capped, and compressed together.
CREATE TABLE steps (
    episode INTEGER PRIMARY KEY REFERENCES episodes (key) ON DELETE CASCADE,
    data    BLOB NOT NULL
);

-- Outcomes given by a human or by Claude. They are not derived, so they do not hang on `episodes`.
CREATE TABLE marks (
    trajectory INTEGER NOT NULL REFERENCES trajectories (key) ON DELETE CASCADE,
    line       INTEGER NOT NULL,
    block      INTEGER NOT NULL,
    judge      TEXT NOT NULL,
    result     TEXT NOT NULL,
    reason     TEXT NOT NULL,
    -- How long the episode was. Claude's verdict lapses when more happens.
    steps      INTEGER NOT NULL,
    PRIMARY KEY (trajectory, line, block, judge)
) WITHOUT ROWID;

-- Episodes with the outcome that counts: a human's, else a reward, else Claude's, else the judge's.
CREATE VIEW judged_episodes AS
SELECT e.key, e.trajectory, e.line, e.block, e.time, e.steps, e.errors, e.tokens, e.task,
       e.files_read, e.files_edited, t.id AS trajectory_id, t.project, t.agent, t.session, t.subagent,
       coalesce(h.result, c.result, e.result) AS result,
       coalesce(h.reason, c.reason, e.reason) AS reason,
       coalesce(h.judge, c.judge, e.judge) AS judge
FROM episodes e
JOIN trajectories t ON t.key = e.trajectory
LEFT JOIN marks h ON (h.trajectory, h.line, h.block, h.judge) = (e.trajectory, e.line, e.block, 'human')
LEFT JOIN marks c ON (c.trajectory, c.line, c.block, c.judge) = (e.trajectory, e.line, e.block, 'claude')
    AND e.judge != 'reward' AND c.steps = e.steps;

-- How far the search index has got: episodes that were added, changed or removed since its last commit.
CREATE TABLE unindexed (
    trajectory INTEGER NOT NULL REFERENCES trajectories (key) ON DELETE CASCADE,
    line       INTEGER NOT NULL,
    block      INTEGER NOT NULL,
    PRIMARY KEY (trajectory, line, block)
) WITHOUT ROWID;
