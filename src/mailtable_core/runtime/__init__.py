"""The service base class, retry loops, background tasks and logging."""
