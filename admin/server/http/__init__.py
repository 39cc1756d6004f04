"""HTTP handling and middleware shared by all channels."""
