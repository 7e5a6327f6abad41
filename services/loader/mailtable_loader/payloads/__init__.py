"""Resolves a delivery to the bytes that the parser reads. Each kind of payload has one resolver."""
