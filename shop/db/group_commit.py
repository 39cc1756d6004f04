"""Group commit: concurrent statement chains with the same SQL share one round trip, commit and WAL flush.

A group takes its members' row locks in no fixed order, so it has a 100 ms lock timeout. On that timeout, or
if any member's guard fails, the group is rolled back and each member runs alone.
"""

from collections.abc import Sequence
from functools import partial

import asyncpg

from shop.core.batcher import RequestBatcher
from shop.core.errors import DomainError, OutageCause, ServiceUnavailableError
from shop.db.pool import ConnectionPool
from shop.db.statements import Statement, combine_statements

_LOCK_KEY_SQL = t"hashtext('naqd group commit')"
# Must come first in a chain that locks rows. Single chains then run concurrently, but never during a group.
ACQUIRE_SHARED_COMMIT_LOCK = Statement(t"SELECT pg_advisory_xact_lock_shared({_LOCK_KEY_SQL:sql})")
_ACQUIRE_EXCLUSIVE_COMMIT_LOCK = Statement(
    t"SELECT set_config('lock_timeout', '100ms', true), pg_advisory_xact_lock({_LOCK_KEY_SQL:sql})"
)


class GroupCommit:
    def __init__(self, pool: ConnectionPool) -> None:
        self._pool = pool
        self._batchers: dict[str, RequestBatcher[Sequence[object], bool]] = {}

    async def execute_atomically(self, *statements: Statement) -> None:
        """Equivalent to `Connection.execute_atomically` outside a transaction."""
        sql, arguments = combine_statements(
            (_ACQUIRE_EXCLUSIVE_COMMIT_LOCK, *statements[1:])
            if statements[0] is ACQUIRE_SHARED_COMMIT_LOCK
            else statements
        )
        if sql not in self._batchers:
            self._batchers[sql] = RequestBatcher(partial(self._execute_group, sql))
        if not await self._batchers[sql].submit(arguments):
            async with self._pool.acquire() as db:
                await db.execute_atomically(*statements)

    async def _execute_group(self, sql: str, group: list[Sequence[object]]) -> bool:
        async with self._pool.acquire() as db:
            try:
                await db.execute_many(sql, group)
            except ServiceUnavailableError as error:
                if error.cause is not OutageCause.LOCK_TIMEOUT:
                    raise
                return False
            except DomainError, asyncpg.PostgresError:
                return False
        return True
