"""The number of connections that a web process can hold without running out of file descriptors."""

import resource
from functools import cache

import structlog
from cachetools import TTLCache, cached

MAX_CONNECTIONS = 10_000
_RESERVED_FILES = 64  # database pools, Valkey, the event loop
_FILES_PER_CONNECTION = 2  # its socket, and a file that is being uploaded or served
_TARGET_FILE_LIMIT = 10_240  # also allowed on macOS, whose hard limit is reported as unlimited

log = structlog.get_logger()


def raise_file_limit() -> None:
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft_limit, min(_TARGET_FILE_LIMIT, hard_limit)), hard_limit))


@cache
def get_max_connections() -> int:
    """At the file limit itself, the event loop would reset new connections without reporting it."""
    soft_limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return max(1, min(MAX_CONNECTIONS, (soft_limit - _RESERVED_FILES) // _FILES_PER_CONNECTION))


@cached(TTLCache(maxsize=1, ttl=60))  # at most one line a minute
def log_connection_limit() -> None:
    log.warning(
        "The connection limit was reached: idle connections are closed, or else new ones get HTTP 503. "
        "Raise the open file limit (ulimit -n) or --processes.",
        max_connections=get_max_connections(),
    )
