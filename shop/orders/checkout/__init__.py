"""Checkouts: quotes that wait for the shopper's confirmation."""
