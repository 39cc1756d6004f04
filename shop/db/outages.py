"""Classification and logging of infrastructure failures. A cause is a constant, so it holds no personal data."""

import errno
import logging
from collections import Counter
from time import monotonic

import asyncpg

from shop.core.errors import OutageCause, ServiceUnavailableError

LOG_INTERVAL_SECONDS = 10
# The first match applies, so subclasses precede their bases.
_POSTGRES_CAUSES: dict[type[Exception], OutageCause] = {
    asyncpg.DiskFullError: OutageCause.DATABASE_DISK_FULL,
    asyncpg.TooManyConnectionsError: OutageCause.TOO_MANY_CONNECTIONS,
    asyncpg.InsufficientResourcesError: OutageCause.OUT_OF_RESOURCES,
    asyncpg.ReadOnlySQLTransactionError: OutageCause.READ_ONLY,
    asyncpg.LockNotAvailableError: OutageCause.LOCK_TIMEOUT,
    asyncpg.DeadlockDetectedError: OutageCause.DEADLOCK,
    asyncpg.QueryCanceledError: OutageCause.TIMEOUT,
    asyncpg.PostgresIOError: OutageCause.IO_ERROR,
    asyncpg.InvalidAuthorizationSpecificationError: OutageCause.LOGIN_REJECTED,
    asyncpg.OperatorInterventionError: OutageCause.UNREACHABLE,
    asyncpg.PostgresConnectionError: OutageCause.UNREACHABLE,
}
POSTGRES_OUTAGES = tuple(_POSTGRES_CAUSES)

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # a one-off command configures no logging and prints the cause itself
_logged_at: dict[OutageCause, float] = {}
_unlogged_counts: Counter[OutageCause] = Counter()


def find_outage_cause(error: BaseException | None) -> OutageCause | None:
    """Return the cause if `error`, or an exception that it wraps, is an infrastructure failure."""
    if error is None:
        return None
    if isinstance(error, ServiceUnavailableError):
        return error.cause
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return OutageCause.DISK_FULL
    if isinstance(error, BaseExceptionGroup):
        return find_outage_cause(error.exceptions[0])
    causes = (cause for error_type, cause in _POSTGRES_CAUSES.items() if isinstance(error, error_type))
    return next(causes, None) or find_outage_cause(error.__cause__)


def build_database_outage(error: BaseException) -> ServiceUnavailableError:
    """Convert the error of a failed connection attempt or statement."""
    default = OutageCause.TIMEOUT if isinstance(error, TimeoutError) else OutageCause.UNREACHABLE
    return ServiceUnavailableError(find_outage_cause(error) or default)


def log_outage(cause: OutageCause) -> None:
    """Log each cause at most once per `LOG_INTERVAL_SECONDS`, with the failure count since its last line."""
    _unlogged_counts[cause] += 1
    if cause not in _logged_at or monotonic() - _logged_at[cause] >= LOG_INTERVAL_SECONDS:
        _logged_at[cause] = monotonic()
        log.error("Outage: %s (failed operations: %d)", cause.value, _unlogged_counts.pop(cause))
