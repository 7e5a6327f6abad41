"""Conversion of text to numbers, dates and times. Ambiguous values are errors."""
