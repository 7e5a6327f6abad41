"""Queries about collected messages and the feeds that they match."""
