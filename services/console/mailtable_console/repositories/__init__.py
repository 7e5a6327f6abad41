"""The SQL for the console's own tables. Each function runs in its caller's transaction."""
