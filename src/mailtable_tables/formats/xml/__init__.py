"""XML files: repeating records, and Excel 2003 workbooks."""
