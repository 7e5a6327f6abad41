"""Prometheus metrics. Counters are stored in the state database, so they survive restarts."""
