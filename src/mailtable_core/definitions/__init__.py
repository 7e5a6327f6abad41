"""The destination, inbox and feed definitions and their rules. Nothing here accesses state."""
