"""The loader: files become rows in a destination, exactly once."""
