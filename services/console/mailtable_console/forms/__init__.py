"""Converts definitions to form controls, and submitted forms to definitions."""
