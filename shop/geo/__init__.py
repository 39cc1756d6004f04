"""Uzbekistan's administrative regions."""
