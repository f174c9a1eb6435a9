"""Just-in-time memory: retrieve past episodes and write a payload for one task."""
