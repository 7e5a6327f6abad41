"""The state database: SQLite on one machine, Postgres in a cluster."""
