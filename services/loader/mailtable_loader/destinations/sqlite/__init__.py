"""The destination for SQLite."""
