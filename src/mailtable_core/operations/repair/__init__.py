"""The use cases that repair deliveries: retry, release, dismiss, undo and reload."""
