-- Run by every `init` on a database that has pgvector, with the name of its schema filled in.

-- An index serves one length of vector. Vectors of other lengths are compared one by one.
DO $$
DECLARE
    size integer;
BEGIN
    FOREACH size IN ARRAY ARRAY[384, 768, 1024] LOOP
        EXECUTE format(
            $index$CREATE INDEX IF NOT EXISTS vectors_%1$s ON memtui.vectors
            USING hnsw ((data::@vector@.vector(%1$s)) @vector@.vector_cosine_ops)
            WHERE cardinality(data) = %1$s$index$,
            size
        );
    END LOOP;
END $$;

-- The episodes nearest to `target` among those that `of_model` embedded, with their cosines.
CREATE OR REPLACE FUNCTION memtui.nearest(
    of_model bigint, target real[], most integer,
    since float8, until float8, of_agent text, of_outcome text, patterns text[]
) RETURNS SETOF memtui.found
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Without this, the index gives its 40 nearest and the conditions below may leave none of them.
    IF (SELECT string_to_array(extversion, '.')::int[] >= '{0,8}' FROM pg_extension WHERE extname = 'vector') THEN
        PERFORM set_config('hnsw.iterative_scan', 'strict_order', true);
    END IF;
    RETURN QUERY EXECUTE format(
        $query$SELECT project, author, session, place,
            1 - (data::@vector@.vector(%1$s) OPERATOR(@vector@.<=>) $1::@vector@.vector(%1$s))
        FROM memtui.vectors JOIN memtui.episodes e USING (project, author, session, place)
        WHERE cardinality(data) = %1$s AND model = $2 AND project = ANY ($3)
            AND memtui.passes(e, $5, $6, $7, $8, $9)
        ORDER BY data::@vector@.vector(%1$s) OPERATOR(@vector@.<=>) $1::@vector@.vector(%1$s) LIMIT $4$query$,
        cardinality(target)
    ) USING target, of_model, memtui.readable(), least(most, 1000), since, until, of_agent, of_outcome, patterns;
END $$;
