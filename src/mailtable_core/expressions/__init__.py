"""Parsing and type checking of a column's `expression`. The file pipeline evaluates the result."""
