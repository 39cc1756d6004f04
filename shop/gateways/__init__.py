"""HTTP clients for Eskiz, Telegram and webhook receivers."""
