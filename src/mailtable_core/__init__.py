"""What the services share: definitions, operations, state, the bus, originals and secrets."""
