"""Primitives with no database access: clock, errors, configuration, phones, money and text."""
