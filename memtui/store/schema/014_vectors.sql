-- Embeddings, as 16-bit floats. All are derived. `model` is a fingerprint of the model's weights.
CREATE TABLE episode_vectors (
    episode INTEGER PRIMARY KEY REFERENCES episodes (key) ON DELETE CASCADE,
    model   INTEGER NOT NULL,
    korean  INTEGER NOT NULL,
    words   TEXT NOT NULL,
    data    BLOB NOT NULL
);

-- A word of the episodes, or a note or lesson of the project `owner`, by the digest of its text.
CREATE TABLE text_vectors (
    kind   TEXT NOT NULL,
    owner  TEXT NOT NULL,
    digest INTEGER NOT NULL,
    model  INTEGER NOT NULL,
    data   BLOB NOT NULL,
    UNIQUE (kind, owner, digest)
);

-- Any word or lesson may have come from a forgotten log. Those that remain are embedded again.
CREATE TRIGGER forget_text_vectors AFTER DELETE ON trajectories BEGIN
    DELETE FROM text_vectors WHERE kind != 'note';
END;
