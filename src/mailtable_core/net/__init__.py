"""Outbound connections: address policy, TLS, HTTP, OAuth and Postgres."""
