"""Readers that convert each supported file format to template records."""
