"""Keyset pagination by descending id."""

MAX_BIGINT = 2**63 - 1  # the cursor of the first page
