"""Parses payloads into encoded rows, in a sandboxed child process."""
