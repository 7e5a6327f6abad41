"""Reads and writes the state tables of the sla service."""
