"""The collector service: reads mailboxes and stores their messages."""
