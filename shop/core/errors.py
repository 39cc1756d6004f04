"""Expected failures. Each channel maps them to its own responses in one place."""

from enum import Enum

from shop.i18n import LazyText


class AppError(Exception):
    """A failure that a channel reports to its user. `code` is stable, and `message` says what to do next."""

    def __init__(self, code: str, message: LazyText, /, *, field: str | None = None, **details: object) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.field = field
        self.details = details

    def __str__(self) -> str:
        return str(self.message)


class DomainError(AppError):
    """A business rule rejected the request. Repeating it unchanged gives the same result."""


class InvalidArgumentError(DomainError):
    def __init__(self, message: LazyText, field: str | None = None) -> None:
        super().__init__("invalid_argument", message, field=field)


class NotFoundError(DomainError):
    def __init__(self, message: LazyText | None = None) -> None:
        super().__init__("not_found", message or LazyText("There is no such record."))


class ConcurrentUpdateError(DomainError):
    """An optimistic-concurrency guard failed, and nothing was written."""

    def __init__(self) -> None:
        super().__init__("conflict", LazyText("Someone else changed this just now. Check it and try again."))


class OutageCause(Enum):
    """The value is for logs, commands and `/readyz`. Shoppers never see it."""

    DISK_FULL = "the disk is full"
    DATABASE_DISK_FULL = "PostgreSQL's disk is full"
    TOO_MANY_CONNECTIONS = "PostgreSQL has too many connections"
    POOL_EXHAUSTED = "all pooled connections to PostgreSQL are busy"
    OUT_OF_RESOURCES = "PostgreSQL is out of memory or another resource"
    IO_ERROR = "PostgreSQL cannot read or write its files"
    READ_ONLY = "PostgreSQL is read-only"
    LOGIN_REJECTED = "PostgreSQL rejects the user or password"
    LOCK_TIMEOUT = "a lock in PostgreSQL timed out"
    DEADLOCK = "PostgreSQL detected a deadlock"
    TIMEOUT = "PostgreSQL timed out"
    UNREACHABLE = "PostgreSQL does not answer"
    UNSPECIFIED = "the shop is temporarily unavailable"


class ServiceUnavailableError(AppError):
    """An infrastructure failure. The request was not evaluated, or its outcome is unknown; it can be retried."""

    def __init__(self, cause: OutageCause = OutageCause.UNSPECIFIED) -> None:
        super().__init__("unavailable", LazyText("The shop cannot answer right now. Try again in a minute."))
        self.cause = cause

    def __str__(self) -> str:
        return self.cause.value
