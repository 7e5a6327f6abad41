"""The only modules that write the loader's state tables."""
