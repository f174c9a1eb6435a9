"""Everything that memtui keeps in SQLite, and safe writes to files. No SQL lives outside this package."""
