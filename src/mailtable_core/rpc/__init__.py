"""Requests to a service, stored in the state database."""
