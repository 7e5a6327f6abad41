"""Encoding detection and transcoding to UTF-8."""
