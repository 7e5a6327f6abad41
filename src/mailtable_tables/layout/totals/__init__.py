"""Detection and verification of totals, subtotals and trailer records."""
