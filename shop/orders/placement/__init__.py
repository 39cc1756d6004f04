"""Order placement, shared by every channel."""
