"""The day's work: what is new since the last visit, and the way back into a session."""
