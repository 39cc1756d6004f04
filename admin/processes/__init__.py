"""Process start-up and supervision for `naqd serve` and `naqd worker`."""
