"""Outbound HTTP to URLs that users supply."""
