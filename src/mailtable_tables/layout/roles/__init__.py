"""The role of each row below a header: page rows, footers, notes and second tables."""
