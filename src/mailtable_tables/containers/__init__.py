"""Archives and encrypted files, which contain other files instead of tables."""
