-- The git branch that the log named last.
ALTER TABLE trajectories ADD COLUMN branch TEXT NOT NULL DEFAULT '';
-- One line that names the episode. Empty until its log is read again.
ALTER TABLE episodes ADD COLUMN title TEXT NOT NULL DEFAULT '';
-- How long the work took, without breaks.
ALTER TABLE episodes ADD COLUMN seconds INTEGER NOT NULL DEFAULT 0;

DROP VIEW judged_episodes;
-- Episodes with the outcome that counts: a human's, else a reward, else Claude's, else the judge's.
CREATE VIEW judged_episodes AS
SELECT e.key, e.trajectory, e.line, e.block, e.time, e.steps, e.errors, e.tokens, e.task,
       e.files_read, e.files_edited, e.automated, e.title, e.seconds,
       t.id AS trajectory_id, t.project, t.agent, t.session, t.subagent,
       coalesce(h.result, c.result, e.result) AS result,
       coalesce(h.reason, c.reason, e.reason) AS reason,
       coalesce(h.judge, c.judge, e.judge) AS judge
FROM episodes e
JOIN trajectories t ON t.key = e.trajectory
LEFT JOIN marks h ON (h.trajectory, h.line, h.block, h.judge) = (e.trajectory, e.line, e.block, 'human')
LEFT JOIN marks c ON (c.trajectory, c.line, c.block, c.judge) = (e.trajectory, e.line, e.block, 'claude')
    AND e.judge != 'reward' AND c.steps = e.steps;
