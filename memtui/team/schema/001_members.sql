-- One row. Clients read it before anything else, so it never changes its shape.
CREATE TABLE memtui.version (number integer NOT NULL);
INSERT INTO memtui.version VALUES (0);

CREATE TABLE memtui.members (role text PRIMARY KEY);

-- The connected role. Unlike `current_user`, it is the same inside a SECURITY DEFINER function.
CREATE FUNCTION memtui.me() RETURNS text LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
RETURN coalesce(nullif(current_setting('role'), 'none'), session_user::text);

CREATE FUNCTION memtui.is_member() RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN EXISTS (SELECT FROM memtui.members WHERE role = memtui.me());

CREATE TABLE memtui.projects (
    -- The normalised git remote.
    remote  text PRIMARY KEY,
    -- Who shared it first. They and the database's owner may change `members`.
    keeper  text NOT NULL DEFAULT memtui.me(),
    -- NULL for everyone.
    members text[]
);

CREATE FUNCTION memtui.readable() RETURNS text[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN ARRAY(
    SELECT remote FROM memtui.projects
    WHERE (SELECT memtui.is_member()) AND (members IS NULL OR (SELECT memtui.me()) = ANY (members))
);

-- Who shares a project. `token` is new each time they begin, and `ended` tells their other machines.
CREATE TABLE memtui.sharers (
    project text NOT NULL REFERENCES memtui.projects ON DELETE CASCADE,
    author  text NOT NULL DEFAULT memtui.me(),
    token   text NOT NULL,
    ended   boolean NOT NULL DEFAULT false,
    PRIMARY KEY (project, author)
);

-- A machine ends each sync that changed something by leaving a new token. If it later finds another, the
-- server has gone back in time. If `xid` is not the row's `xmin`, the row was loaded from a dump.
CREATE TABLE memtui.witnesses (
    project text NOT NULL,
    author  text NOT NULL DEFAULT memtui.me(),
    origin  text NOT NULL,
    token   text NOT NULL,
    xid     xid8 NOT NULL DEFAULT pg_current_xact_id(),
    PRIMARY KEY (project, author, origin)
);

-- Privileges are granted to PUBLIC, and only members are granted the use of the schema.
ALTER TABLE memtui.version ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON memtui.version TO PUBLIC;
CREATE POLICY reads ON memtui.version FOR SELECT USING (true);

ALTER TABLE memtui.members ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON memtui.members TO PUBLIC;
CREATE POLICY reads ON memtui.members FOR SELECT USING ((SELECT memtui.is_member()));

ALTER TABLE memtui.projects ENABLE ROW LEVEL SECURITY;
GRANT SELECT, INSERT, UPDATE (members) ON memtui.projects TO PUBLIC;
CREATE POLICY reads ON memtui.projects FOR SELECT
USING ((SELECT memtui.is_member()) AND (members IS NULL OR (SELECT memtui.me()) = ANY (members)));
CREATE POLICY adds ON memtui.projects FOR INSERT WITH CHECK (memtui.is_member() AND keeper = memtui.me());
CREATE POLICY changes ON memtui.projects FOR UPDATE
USING (keeper = memtui.me() AND remote = ANY (memtui.readable())) WITH CHECK (keeper = memtui.me());

ALTER TABLE memtui.sharers ENABLE ROW LEVEL SECURITY;
GRANT SELECT, INSERT, UPDATE (token, ended) ON memtui.sharers TO PUBLIC;
CREATE POLICY reads ON memtui.sharers FOR SELECT
USING (author = (SELECT memtui.me()) OR project = ANY ((SELECT memtui.readable())::text[]));
CREATE POLICY adds ON memtui.sharers FOR INSERT
WITH CHECK (author = memtui.me() AND project = ANY (memtui.readable()));
CREATE POLICY changes ON memtui.sharers FOR UPDATE USING (author = memtui.me())
WITH CHECK (author = memtui.me() AND (ended OR project = ANY (memtui.readable())));

ALTER TABLE memtui.witnesses ENABLE ROW LEVEL SECURITY;
GRANT SELECT, INSERT, UPDATE, DELETE ON memtui.witnesses TO PUBLIC;
CREATE POLICY own ON memtui.witnesses USING (author = memtui.me())
WITH CHECK (author = memtui.me() AND memtui.is_member());

CREATE FUNCTION memtui.stamp() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'INSERT' AND NEW.author <> memtui.me() THEN
        RAISE insufficient_privilege USING MESSAGE = 'a row is written under the connected role''s name';
    ELSIF TG_OP = 'UPDATE' AND (NEW.project, NEW.author, NEW.id) <> (OLD.project, OLD.author, OLD.id) THEN
        RAISE insufficient_privilege USING MESSAGE = 'a row keeps its project, author and id';
    END IF;
    NEW.xid := pg_current_xact_id();
    RETURN NEW;
END $$;

-- Make a table that clients follow with their cursor, with these columns of content. A row is never
-- deleted: erasing it sets `erased` to the reason and its content to NULL, which an author may do even
-- after losing access.
CREATE PROCEDURE memtui.create_synced(name text, content text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format($table$
        CREATE TABLE memtui.%1$I (
            project text NOT NULL REFERENCES memtui.projects ON DELETE CASCADE,
            author  text NOT NULL DEFAULT memtui.me(),
            id      text NOT NULL,
            origin  text NOT NULL,
            erased  text,
            xid     xid8 NOT NULL,
            %2$s,
            PRIMARY KEY (project, author, id)
        );
        CREATE INDEX ON memtui.%1$I (project, xid);
        CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON memtui.%1$I
        FOR EACH ROW EXECUTE FUNCTION memtui.stamp();

        ALTER TABLE memtui.%1$I ENABLE ROW LEVEL SECURITY;
        GRANT SELECT, INSERT, UPDATE ON memtui.%1$I TO PUBLIC;
        CREATE POLICY reads ON memtui.%1$I FOR SELECT
        USING (author = (SELECT memtui.me()) OR project = ANY ((SELECT memtui.readable())::text[]));
        CREATE POLICY adds ON memtui.%1$I FOR INSERT
        WITH CHECK (author = (SELECT memtui.me()) AND project = ANY ((SELECT memtui.readable())::text[]));
        CREATE POLICY changes ON memtui.%1$I FOR UPDATE USING (author = (SELECT memtui.me()))
        WITH CHECK (
            author = (SELECT memtui.me())
            AND (erased IS NOT NULL OR project = ANY ((SELECT memtui.readable())::text[]))
        );
    $table$, name, content);
END $$;
REVOKE ALL ON PROCEDURE memtui.create_synced FROM PUBLIC;
