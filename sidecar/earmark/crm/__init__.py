"""Reads a CRM's CSV files into rows for `/v1/import/rows`, a line at a time. Nothing here sends or stores anything."""
