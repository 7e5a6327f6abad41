"""Runs services in this process, with probes and an HTTP server."""
