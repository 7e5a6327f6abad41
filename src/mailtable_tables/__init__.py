"""Read files into batches of typed, validated rows. Start at `pipeline.py`.

Importing this package imports no parser library.
"""
