"""Outgoing notifications of events: SMS, Telegram alerts and webhooks."""
