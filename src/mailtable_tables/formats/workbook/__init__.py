"""XLSX, XLSB, XLS and ODS."""
