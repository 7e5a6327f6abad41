"""Runs of the pipeline that return a file's rows or an inferred feed, and load nothing."""
