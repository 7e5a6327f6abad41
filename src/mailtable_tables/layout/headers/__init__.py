"""Detection and selection of the header rows of a grid."""
