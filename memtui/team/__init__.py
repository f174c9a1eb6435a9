"""A team's shared memory: what is sent and received, and the PostgreSQL server that holds it."""
