"""Console pages for API keys, webhooks, SMS, Telegram and background jobs."""
