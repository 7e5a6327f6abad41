"""The only transactions that write tables owned by another service."""
