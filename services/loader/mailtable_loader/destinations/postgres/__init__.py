"""The destination for Postgres."""
