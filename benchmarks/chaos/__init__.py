"""A cluster of real servers and services on loopback, with a mail generator and fault injection."""
