"""Catalog import and export. Each file format is converted to template rows, which are planned and then applied."""
