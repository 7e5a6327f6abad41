"""Real and fake servers on loopback."""
