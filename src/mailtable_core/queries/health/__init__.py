"""The queries behind feed health and the stall alert."""
