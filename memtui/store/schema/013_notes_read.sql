-- The notes in its own memory folder that the agent opened, one a line, relative to that folder.
ALTER TABLE episodes ADD COLUMN notes_read TEXT NOT NULL DEFAULT '';
