"""One module per file format. `registry.py` lists them and imports each on first use."""
