"""Typed, read-only queries over state tables that several services own."""
