"""The JSON API for the shop's website and accounting, authenticated by API key."""

BASE_PATH = "/api/v1"
