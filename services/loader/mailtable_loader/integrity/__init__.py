"""Detecting changes to destination tables that this installation did not make."""
