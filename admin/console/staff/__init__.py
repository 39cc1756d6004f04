"""Staff management pages."""
