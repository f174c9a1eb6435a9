-- Small remembered facts, as JSON: the theme, dismissed hints, trained weights.
CREATE TABLE state (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE projects (
    key         TEXT PRIMARY KEY,
    -- Set for a folder given by --dir. Otherwise the memory folder follows the agent's settings.
    memory_dir  TEXT,
    kind        TEXT,
    merged_into TEXT
) WITHOUT ROWID;
