"""Inspects and creates target tables, and builds the load plan."""
