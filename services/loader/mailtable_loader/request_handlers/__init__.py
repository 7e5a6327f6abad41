"""Handlers of the requests that the loader answers."""
