-- Bounds on arrays, so that no member can store what another's client could not read.
CREATE FUNCTION memtui.is_list(items text[], most integer, longest integer) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
RETURN coalesce(array_ndims(items), 1) = 1 AND cardinality(items) <= most
    AND NOT EXISTS (SELECT FROM unnest(items) item WHERE item IS NULL OR length(item) > longest);

CREATE FUNCTION memtui.is_pairs(items text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp
RETURN (cardinality(items) = 0 OR array_ndims(items) = 2 AND array_length(items, 2) = 2)
    AND memtui.is_list(ARRAY(SELECT unnest(items)), 2000, 500);

-- Team notes. A version names those that it replaces, and an empty text prunes the note.
CALL memtui.create_synced('note_versions', $$
    note    text CHECK (note ~ '^[0-9a-f]{8}$'),
    parents text[] CHECK (array_to_string(parents, '') ~ '^[0-9a-f]*$' AND memtui.is_list(parents, 100, 32)),
    time    float8 CHECK (time BETWEEN 0 AND 2 ^ 33),
    text    text CHECK (length(text) <= 4000),
    CHECK (id ~ '^[0-9a-f]{32}$'),
    CHECK (num_nonnulls(note, parents, time, text) = CASE WHEN erased IS NULL THEN 4 ELSE 0 END),
    UNIQUE (project, id)
$$);
CREATE INDEX ON memtui.note_versions (project, note);
-- Versions are only added. An author may put back one that `withdraw_notes` erased.
CREATE POLICY append_only ON memtui.note_versions AS RESTRICTIVE FOR UPDATE
USING (erased IS NOT NULL) WITH CHECK (true);

-- Erase the notes in which only the connected member has written. The others are the team's.
CREATE FUNCTION memtui.withdraw_notes(remote text) RETURNS bigint
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH gone AS (
        UPDATE memtui.note_versions own
        SET erased = 'withdrawn', note = NULL, parents = NULL, time = NULL, text = NULL
        WHERE project = remote AND author = memtui.me() AND erased IS NULL AND NOT EXISTS (
            SELECT FROM memtui.note_versions other
            WHERE (other.project, other.note) = (own.project, own.note) AND other.author <> own.author
                AND (other.text <> '' OR own.text = '')
        )
        RETURNING 1
    )
    SELECT count(*) FROM gone;
END;

-- In both tables, `cites` has a member and an id for each session that the row is about.
CALL memtui.create_synced('decisions', $$
    cites        text[] CHECK (memtui.is_pairs(cites)),
    kind         text CHECK (kind IN ('approve', 'reject')),
    time         float8 CHECK (time BETWEEN 0 AND 2 ^ 33),
    reason       text CHECK (length(reason) <= 500),
    fingerprints text[] CHECK (memtui.is_list(fingerprints, 50, 32)),
    lessons      text[] CHECK (memtui.is_list(lessons, 50, 500)),
    CHECK (length(id) <= 32),
    CHECK (
        num_nonnulls(cites, kind, time, reason, fingerprints, lessons) = CASE WHEN erased IS NULL THEN 6 ELSE 0 END
    )
$$);
CREATE INDEX ON memtui.decisions USING gin (cites) WITH (fastupdate = off);

CALL memtui.create_synced('ratings', $$
    cites   text[] CHECK (memtui.is_pairs(cites)),
    -- A team note, or an episode's line and block in the first session cited.
    source  text CHECK (source ~ '^(team:[0-9a-f]{8}|[0-9]{1,9}\.[0-9]{1,9})$'),
    helpful boolean,
    time    float8 CHECK (time BETWEEN 0 AND 2 ^ 33),
    CHECK (length(id) <= 32),
    CHECK (num_nonnulls(cites, source, helpful, time) = CASE WHEN erased IS NULL THEN 4 ELSE 0 END)
$$);
CREATE INDEX ON memtui.ratings USING gin (cites) WITH (fastupdate = off);

CREATE FUNCTION memtui.names_session(cites text[], member text, id text) RETURNS boolean
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp
RETURN EXISTS (SELECT FROM generate_subscripts(cites, 1) n WHERE (cites[n][1], cites[n][2]) = (member, id));

-- Anybody's decisions and ratings go with a session that they cite, without waiting for their authors.
CREATE FUNCTION memtui.erase_citing() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE memtui.decisions
    SET erased = 'cited', cites = NULL, kind = NULL, time = NULL, reason = NULL, fingerprints = NULL, lessons = NULL
    WHERE project = NEW.project AND cites @> ARRAY[OLD.name] AND memtui.names_session(cites, OLD.author, OLD.name);
    UPDATE memtui.ratings SET erased = 'cited', cites = NULL, source = NULL, helpful = NULL, time = NULL
    WHERE project = NEW.project AND cites @> ARRAY[OLD.name] AND memtui.names_session(cites, OLD.author, OLD.name);
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION memtui.erase_citing FROM PUBLIC;
CREATE TRIGGER erase_citing AFTER UPDATE ON memtui.sessions
FOR EACH ROW WHEN (OLD.erased IS NULL AND NEW.erased IS NOT NULL) EXECUTE FUNCTION memtui.erase_citing();
