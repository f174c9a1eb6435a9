"""Matching by meaning, with a sentence embedding model. It needs the extra `memtui[meaning]`."""
