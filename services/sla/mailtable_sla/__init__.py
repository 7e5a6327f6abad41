"""The sla service: detects overdue feeds and sends notifications."""
