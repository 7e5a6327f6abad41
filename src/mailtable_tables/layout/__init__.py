"""Detection of the header, data rows and footer in a grid of cells."""
