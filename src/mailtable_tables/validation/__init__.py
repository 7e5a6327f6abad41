"""A feed's checks on headers, cells, keys and row counts."""
