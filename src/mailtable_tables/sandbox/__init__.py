"""Resource-limited child processes for parsers."""
