"""Stores pictures and videos in one directory, served from the shop's origin."""
