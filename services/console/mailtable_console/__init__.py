"""The console: the HTTP API, the pages and their users."""
