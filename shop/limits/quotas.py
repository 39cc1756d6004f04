"""Exact limits, counted in PostgreSQL so that they hold across processes."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from string.templatelib import Template

from shop.core import clock
from shop.core.errors import DomainError
from shop.db.connection import Connection
from shop.db.statements import PREVIOUS_RESULT, Statement

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
_RETENTION_PERIOD = timedelta(days=3)  # of a counter that has no window


@dataclass(frozen=True, slots=True)
class Quota:
    """At most `limit` uses in any `window`; with no window, at most `limit` under this key."""

    key: str
    limit: int
    window: timedelta | None = None

    @classmethod
    def create_daily(cls, key: str, limit: int, day: date) -> Quota:
        return cls(f"{key}:{day}", limit)

    def build_consume_statements(self, error: DomainError) -> list[Statement]:
        """Lock the counter and consume one unit. Fails with `error` if the quota is exhausted."""
        now = clock.get_now()
        expires_at = now + (self.window or _RETENTION_PERIOD)
        increment = Statement(
            t"""INSERT INTO tallies AS tally (key, used, expires_at)
                SELECT {self.key}::text, 1, {expires_at} WHERE {self.limit}::bigint > 0
                ON CONFLICT (key) DO UPDATE SET used = tally.used + 1, expires_at = {expires_at}
                WHERE {_build_has_capacity_sql(self, now):sql} RETURNING key, used""",
            error,
        )
        if not self.window:
            return [increment]
        record_use = t"INSERT INTO tally_marks (key, number, at) SELECT key, used, {now} FROM {PREVIOUS_RESULT:sql}"
        return [increment, Statement(record_use)]

    def build_bulk_consume_statement(self, unit_count: int, error: DomainError) -> Statement:
        """Consume `unit_count` units of a quota that has no window, or fail with `error`."""
        expires_at = clock.get_now() + _RETENTION_PERIOD
        return Statement(
            t"""INSERT INTO tallies AS tally (key, used, expires_at)
                SELECT {self.key}::text, {unit_count}, {expires_at} WHERE {unit_count}::bigint <= {self.limit}::bigint
                ON CONFLICT (key) DO UPDATE SET used = tally.used + {unit_count}, expires_at = {expires_at}
                WHERE tally.used + {unit_count} <= {self.limit}""",
            error,
        )

    def build_capacity_guard(self, error: DomainError) -> Statement:
        """Fails with `error` if the quota is exhausted. Takes no lock and consumes nothing."""
        return Statement(
            t"""SELECT WHERE {self.limit}::bigint > 0 AND NOT EXISTS (SELECT FROM tallies AS tally
                WHERE key = {self.key} AND NOT {_build_has_capacity_sql(self, clock.get_now()):sql})""",
            error,
        )

    def build_refund_statement(self, unit_count: int = 1) -> Statement:
        """Return `unit_count` units to a quota that has no window."""
        return Statement(t"UPDATE tallies SET used = greatest(used - {unit_count}, 0) WHERE key = {self.key}")

    async def get_usage(self, db: Connection) -> int:
        if not self.window:
            return await db.fetch_optional_value(int, t"SELECT used FROM tallies WHERE key = {self.key}") or 0
        start = clock.get_now() - self.window
        return await db.fetch_value(int, t"SELECT count(*) FROM tally_marks WHERE key = {self.key} AND at > {start}")


def _build_has_capacity_sql(quota: Quota, now: datetime) -> Template:
    """There is capacity if the `limit`-th most recent use is older than the window.

    A use that the statement's snapshot lacks was committed during its wait for the lock, so it counts as recent.
    """
    window_start = now - (quota.window or timedelta())
    return t"""(tally.used < {quota.limit} OR EXISTS (SELECT FROM tally_marks
        WHERE key = {quota.key} AND number = tally.used - {quota.limit} + 1 AND at <= {window_start}))"""


async def delete_expired_quotas(db: Connection) -> None:
    await db.execute(
        t"""WITH expired AS (
                DELETE FROM tallies WHERE key = ANY(ARRAY(
                    SELECT key FROM tallies WHERE expires_at <= {clock.get_now()} FOR UPDATE SKIP LOCKED))
                RETURNING key)
            DELETE FROM tally_marks USING expired WHERE tally_marks.key = expired.key"""
    )
