"""Exact quotas in PostgreSQL and approximate request rate limits in Valkey."""
