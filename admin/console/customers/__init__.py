"""Customer pages: the list, order history, the blocklist, data export and erasure."""
