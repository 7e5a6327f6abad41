"""Stores for original messages: a directory or an S3 bucket."""
