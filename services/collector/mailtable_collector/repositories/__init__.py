"""Reads and writes the collector's state tables."""
