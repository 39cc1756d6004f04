"""Job definitions. Each package lists its own as `JOBS` in its jobs.py, for workers/registry.py."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from shop.context import AppContext
from shop.db.connection import Transaction
from shop.events.rows import JobRow


@dataclass(frozen=True)
class TransactionalJob:
    """Database work, run in the transaction that deletes its outbox rows.

    If a batch fails, each job is retried alone. `run` must act on current state: jobs may be late or out of order.
    """

    name: str
    run: Callable[[AppContext, Transaction, list[JobRow]], Awaitable[None]]
    max_attempts: int = 25


@dataclass(frozen=True)
class ExternalJob:
    """Work with external I/O, run one job per call and outside a transaction: at least once, never concurrently.

    Each `queue` has its own workers, so an unresponsive provider blocks only its own jobs.
    """

    name: str
    run: Callable[[AppContext, JobRow], Awaitable[None]]
    queue: Literal["sms", "telegram", "webhooks", "files"]
    timeout: timedelta = timedelta(seconds=30)
    max_attempts: int = 12


@dataclass(frozen=True)
class PeriodicJob:
    """Run by one worker, until it succeeds once in each period. A failed or interrupted run is retried.

    Periods count from midnight in Tashkent, plus `offset`.
    """

    name: str
    run: Callable[[AppContext], Awaitable[None]]
    interval: timedelta
    offset: timedelta = timedelta()


JobDefinition = TransactionalJob | ExternalJob | PeriodicJob


class JobFailedError(Exception):
    """Retry the job with backoff, or never if `is_final`. The console shows `reason`, so it must hold no secret."""

    def __init__(self, reason: str, *, is_final: bool = False) -> None:
        super().__init__(reason)
        self.is_final = is_final


class RetryLaterError(Exception):
    """Postpone the job to `until`, without counting an attempt."""

    def __init__(self, until: datetime) -> None:
        self.until = until
