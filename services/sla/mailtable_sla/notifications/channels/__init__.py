"""Notification channels. A channel is a module with `send_payload`, imported on first use."""
