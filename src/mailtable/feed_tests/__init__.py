"""Runs the `tests` of feeds offline: without state, a mailbox or a destination."""
