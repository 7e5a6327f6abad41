"""Determines why a feed is overdue."""
