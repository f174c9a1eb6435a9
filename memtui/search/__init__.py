"""Finding things: the on-disk index of episodes, and notes as they are now."""
