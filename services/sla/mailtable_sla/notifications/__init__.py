"""Queues, formats and sends notifications."""
