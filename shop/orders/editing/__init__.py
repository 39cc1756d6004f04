"""Staff changes to an order: editing, merging and reopening."""
