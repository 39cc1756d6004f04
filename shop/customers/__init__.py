"""Customers, identified by phone number."""
