"""A self-contained demo: it collects mail over IMAP and loads it into SQLite."""
