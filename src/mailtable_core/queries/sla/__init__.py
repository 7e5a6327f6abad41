"""What the sla service reads from the other services' tables."""
