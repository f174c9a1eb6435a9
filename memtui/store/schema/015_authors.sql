-- The teammate whose work this is. Empty for the user's own, from any machine.
ALTER TABLE trajectories ADD COLUMN author TEXT NOT NULL DEFAULT '';
-- Where it ran, if it was pulled from the team's server. It then has no raw log.
ALTER TABLE trajectories ADD COLUMN machine TEXT NOT NULL DEFAULT '';
CREATE INDEX trajectories_logged ON trajectories (project) WHERE machine = '';

-- What the team's server calls a pulled trajectory.
CREATE TABLE pulled (
    trajectory INTEGER PRIMARY KEY REFERENCES trajectories (key) ON DELETE CASCADE,
    member     TEXT NOT NULL,
    shared_id  TEXT NOT NULL,
    -- Of the record that was stored. NULL if its episodes were lost with a damaged database.
    digest     INTEGER
);
CREATE INDEX pulled_lost ON pulled (trajectory) WHERE digest IS NULL;

DROP VIEW judged_episodes;
-- Episodes with the outcome that counts: a human's, else a reward, else Claude's, else the judge's.
CREATE VIEW judged_episodes AS
SELECT e.key, e.trajectory, e.line, e.block, e.time, e.steps, e.errors, e.tokens, e.task,
       e.files_read, e.files_edited, e.automated, e.title, e.seconds,
       t.id AS trajectory_id, t.project, t.agent, t.session, t.subagent, t.author, t.machine,
       coalesce(h.result, c.result, e.result) AS result,
       coalesce(h.reason, c.reason, e.reason) AS reason,
       coalesce(h.judge, c.judge, e.judge) AS judge
FROM episodes e
JOIN trajectories t ON t.key = e.trajectory
LEFT JOIN marks h ON (h.trajectory, h.line, h.block, h.judge) = (e.trajectory, e.line, e.block, 'human')
LEFT JOIN marks c ON (c.trajectory, c.line, c.block, c.judge) = (e.trajectory, e.line, e.block, 'claude')
    AND e.judge != 'reward' AND c.steps = e.steps;

-- No payload was given here in a session that ran elsewhere, whatever its task and times.
DROP TRIGGER handover_goes_with_session;
CREATE TRIGGER handover_goes_with_session BEFORE DELETE ON trajectories WHEN old.machine = ''
BEGIN
    DELETE FROM handovers WHERE session = old.session AND session != '' AND NOT old.subagent;
    DELETE FROM handovers WHERE session = '' AND project = old.project
        AND substr(task, 1, 160) IN (SELECT substr(task, 1, 160) FROM episodes WHERE trajectory = old.key);
    DELETE FROM handovers WHERE project = old.project AND time BETWEEN old.time AND old.last_time
        AND via = 'mcp';
END;

-- The state `logged.stamp`, once a team has asked for it, lasts until this machine's own work changes.
-- Every reading of a log ends by updating its row.
CREATE TRIGGER stamp_goes_with_update AFTER UPDATE ON trajectories WHEN old.machine = ''
BEGIN
    DELETE FROM state WHERE name = 'logged.stamp';
END;
CREATE TRIGGER stamp_goes_with_delete AFTER DELETE ON trajectories WHEN old.machine = ''
BEGIN
    DELETE FROM state WHERE name = 'logged.stamp';
END;
CREATE TRIGGER stamp_goes_with_mark AFTER INSERT ON marks
BEGIN
    DELETE FROM state WHERE name = 'logged.stamp';
END;
CREATE TRIGGER stamp_goes_with_unmark AFTER DELETE ON marks
BEGIN
    DELETE FROM state WHERE name = 'logged.stamp';
END;
