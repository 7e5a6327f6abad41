"""Subcommands, by subject. They import their dependencies lazily, to keep start-up short."""
