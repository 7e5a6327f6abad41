"""The router service: matches each collected message to feeds."""
