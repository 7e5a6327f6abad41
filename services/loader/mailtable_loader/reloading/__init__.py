"""Rebuilding a feed's rows from the stored originals: reload, and undo in every mode."""
