"""Fixes for a refused file, proposed only if the file loads with them."""
