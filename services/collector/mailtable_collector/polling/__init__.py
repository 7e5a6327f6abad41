"""Assigns inboxes to replicas, and schedules and runs their polls."""
