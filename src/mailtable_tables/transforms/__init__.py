"""Reshaping of a table's text before conversion, and computed columns after it."""
