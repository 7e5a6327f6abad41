"""Extracts senders, text and attachments from a raw message."""
