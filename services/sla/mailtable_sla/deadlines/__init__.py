"""Tracks arrivals, due times and breaches for each feed."""
