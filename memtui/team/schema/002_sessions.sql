-- `id` is a digest of `name`, so that an erased row says nothing of what it was. Erasing for the reason
-- 'unshared' lets it be sent again; 'forgotten' and 'private' do not.
CALL memtui.create_synced('sessions', $$
    name   text,
    -- The session that it is a subagent of, or its own name.
    root   text,
    header bytea CHECK (octet_length(header) <= 1 << 20),
    -- Digests: of the header and episodes, and of what the author's machine made them from.
    digest bigint,
    made   bigint,
    -- Of two machines' copies, the larger is kept.
    size   integer,
    CHECK (num_nulls(name, root, header, digest, made, size) = CASE WHEN erased IS NULL THEN 0 ELSE 6 END)
$$);

CREATE TABLE memtui.episodes (
    project text NOT NULL,
    author  text NOT NULL DEFAULT memtui.me(),
    session text NOT NULL,
    -- From 0, in its session.
    place   integer NOT NULL,
    digest  bigint NOT NULL,
    -- What searches go by. `time` is 0 if unknown.
    time    double precision NOT NULL,
    agent   text NOT NULL,
    outcome text NOT NULL,
    files   text NOT NULL,
    -- memtui's own terms: of the request, of all that was said or run, and of everything. Each also
    -- has marks for the agent and the changed files.
    asked   tsvector NOT NULL,
    said    tsvector NOT NULL,
    terms   tsvector NOT NULL,
    record  bytea NOT NULL CHECK (octet_length(record) <= 64 << 20),
    PRIMARY KEY (project, author, session, place),
    FOREIGN KEY (project, author, session) REFERENCES memtui.sessions ON DELETE CASCADE
);
-- It is compressed already.
ALTER TABLE memtui.episodes ALTER record SET STORAGE EXTERNAL;
CREATE INDEX ON memtui.episodes (time);
CREATE INDEX ON memtui.episodes USING gin (asked) WITH (gin_pending_list_limit = 512);
CREATE INDEX ON memtui.episodes USING gin (said) WITH (gin_pending_list_limit = 512);
CREATE INDEX ON memtui.episodes USING gin (terms) WITH (gin_pending_list_limit = 1024);

-- Plain arrays, so that pgvector can be added later. `model` is a fingerprint of the model's weights.
CREATE TABLE memtui.vectors (
    project text NOT NULL,
    author  text NOT NULL DEFAULT memtui.me(),
    session text NOT NULL,
    place   integer NOT NULL,
    model   bigint NOT NULL,
    data    real[] NOT NULL,
    PRIMARY KEY (project, author, session, place),
    FOREIGN KEY (project, author, session, place) REFERENCES memtui.episodes ON DELETE CASCADE
);

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['episodes', 'vectors'] LOOP
        EXECUTE format($table$
            ALTER TABLE memtui.%1$I ENABLE ROW LEVEL SECURITY;
            GRANT SELECT, INSERT, DELETE ON memtui.%1$I TO PUBLIC;
            CREATE POLICY reads ON memtui.%1$I FOR SELECT
            USING (author = (SELECT memtui.me()) OR project = ANY ((SELECT memtui.readable())::text[]));
            CREATE POLICY adds ON memtui.%1$I FOR INSERT
            WITH CHECK (author = (SELECT memtui.me()) AND project = ANY ((SELECT memtui.readable())::text[]));
            CREATE POLICY removes ON memtui.%1$I FOR DELETE USING (author = (SELECT memtui.me()));
        $table$, name);
    END LOOP;
END $$;

CREATE FUNCTION memtui.erase_session() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM memtui.episodes WHERE (project, author, session) = (OLD.project, OLD.author, OLD.id);
    NEW.name := NULL; NEW.root := NULL; NEW.header := NULL;
    NEW.digest := NULL; NEW.made := NULL; NEW.size := NULL;
    RETURN NEW;
END $$;
CREATE TRIGGER erase BEFORE UPDATE ON memtui.sessions FOR EACH ROW WHEN (NEW.erased IS NOT NULL)
EXECUTE FUNCTION memtui.erase_session();

CREATE TYPE memtui.found AS (project text, author text, session text, place integer, score double precision);

-- Whether an episode passes a search's filters, each of which may be NULL. A body in this form is bound
-- when it is created and is inlined by the planner, which a SET clause would prevent.
CREATE FUNCTION memtui.passes(
    e memtui.episodes, since float8, until float8, of_agent text, of_outcome text, patterns text[]
) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (since IS NULL OR e.time >= since) AND (until IS NULL OR (e.time > 0 AND e.time <= until))
    AND (of_agent IS NULL OR e.agent = of_agent) AND (of_outcome IS NULL OR e.outcome = of_outcome)
    AND (patterns IS NULL OR e.files LIKE ANY (patterns));

-- The newest matches in the request, then in what was said, then anywhere, until there are `most`. With no
-- query, the newest episodes.
--
-- `@@` is not leakproof, so under row-level security no index would serve it. This runs as the tables'
-- owner, and checks access itself.
--
-- The planner cannot tell a rare word from one that is nowhere, and may read every episode for it. So
-- matches are first looked up, to a limit. Only if there are more may it read from the newest on.
CREATE FUNCTION memtui.search(
    query tsquery, most integer, since float8, until float8, of_agent text, of_outcome text, patterns text[]
) RETURNS SETOF memtui.found
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET enable_indexscan = on SET jit = off AS $$
DECLARE
    few CONSTANT integer := 2000;
    projects text[] := memtui.readable();
    matching text;
    seen tid[] := '{}';
    newest tid[];
    wanted integer;
BEGIN
    FOR tier IN REVERSE 3..1 LOOP
        wanted := least(most, 10000) - cardinality(seen);
        EXIT WHEN wanted <= 0;
        matching := format(
            'SELECT ctid AS tid, time FROM memtui.episodes e WHERE project = ANY ($1)
             AND ($2 IS NULL OR %I @@ $2) AND ctid <> ALL ($3) AND memtui.passes(e, $4, $5, $6, $7, $8)',
            (ARRAY['terms', 'said', 'asked'])[tier]
        );
        SET LOCAL enable_indexscan = off;
        EXECUTE format('SELECT array_agg(tid ORDER BY time DESC) FROM (%s LIMIT %s) m', matching, few)
        INTO newest USING projects, query, seen, since, until, of_agent, of_outcome, patterns;
        SET LOCAL enable_indexscan = on;
        IF cardinality(newest) = few THEN
            EXECUTE format('SELECT ARRAY(SELECT tid FROM (%s ORDER BY time DESC LIMIT %s) m)', matching, wanted)
            INTO newest USING projects, query, seen, since, until, of_agent, of_outcome, patterns;
        END IF;
        seen := seen || newest[:wanted];
    END LOOP;
    RETURN QUERY SELECT e.project, e.author, e.session, e.place, -s.at::float8
    FROM unnest(seen) WITH ORDINALITY s (tid, at) JOIN memtui.episodes e ON e.ctid = s.tid
    WHERE e.project = ANY (projects) ORDER BY s.at;
END $$;
