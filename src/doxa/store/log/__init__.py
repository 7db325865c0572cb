"""The log, which is the record of every commit, in SQLite or PostgreSQL."""
