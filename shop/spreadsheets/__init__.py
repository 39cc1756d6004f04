"""Spreadsheet readers and writers. Written text is never interpreted as a formula or a number."""
