"""Decides which notifications to enqueue."""
