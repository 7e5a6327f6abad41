"""Assembly of raw rows into Polars frames of text."""
