"""Backup and restore. A backup is a ZIP file of every table in COPY text format, the media and a manifest."""
