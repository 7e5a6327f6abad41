"""Definitions files: YAML, variables, directories, git checkouts and the JSON Schema."""
