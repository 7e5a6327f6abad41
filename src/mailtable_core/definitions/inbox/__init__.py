"""The inbox definition: a model for each `type`, and the keys that they share."""
