"""Schedules and runs one worker per target table."""
