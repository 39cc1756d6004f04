"""Assembles the ASGI application from the channels' routes and middleware."""
