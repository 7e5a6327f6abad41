"""Writes parsed deliveries and their ledger entries in one transaction."""
