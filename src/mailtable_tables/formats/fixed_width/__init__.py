"""Text in which each column has a range of character positions."""
