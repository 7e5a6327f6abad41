"""Selects the link in a message, and downloads its file."""
