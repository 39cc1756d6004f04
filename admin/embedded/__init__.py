"""Embedded PostgreSQL and Valkey servers, used when their URLs are not configured."""

from admin.embedded.lifecycle import start_embedded_servers, start_servers
from admin.embedded.programs import install_programs

__all__ = ["install_programs", "start_embedded_servers", "start_servers"]
