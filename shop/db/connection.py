"""Typed queries on one asyncpg connection. Queries are template strings; `shop.db.sql` has the syntax.

Each fetch method takes the type of its result first. A row type is any class whose keyword parameters are
exactly the query's columns. `tests/shop/db/test_queries.py` checks both against the migrated schema.
"""

from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager
from itertools import starmap
from string.templatelib import Template
from typing import Any

import asyncpg
import msgspec

from shop.core.errors import InvalidArgumentError, OutageCause, ServiceUnavailableError
from shop.db.outages import POSTGRES_OUTAGES, build_database_outage
from shop.db.sql import render_sql
from shop.db.statements import (
    Statement,
    combine_statements,
)
from shop.i18n import LazyText

OUTAGES: tuple[type[Exception], ...] = (OSError, *POSTGRES_OUTAGES)
_GUARD_FAILED_SQLSTATE = "NQ001"
_CURSOR_BATCH_SIZE = 500
_UNSTORABLE_VALUE_ERRORS = (
    asyncpg.CharacterNotInRepertoireError,
    asyncpg.UntranslatableCharacterError,
    asyncpg.NumericValueOutOfRangeError,
)


class Row(msgspec.Struct):
    """Base class of row types."""


class Connection:
    """A connection on which each statement commits by itself, unless it is a `Transaction`."""

    __slots__ = ("raw",)

    def __init__(self, raw: Any) -> None:
        self.raw = raw  # the asyncpg connection, for COPY

    async def fetch_all[R](self, row_type: type[R], query: Template) -> list[R]:
        return _build_rows(row_type, await self._run_query("fetch", query))

    async def fetch_one[R](self, row_type: type[R], query: Template) -> R:
        """Return the first row of a query that always returns one."""
        return row_type(**await self._run_query("fetchrow", query))

    async def fetch_optional[R](self, row_type: type[R], query: Template) -> R | None:
        record = await self._run_query("fetchrow", query)
        return None if record is None else row_type(**record)

    async def fetch_value[V](self, value_type: type[V], query: Template) -> V:
        """Return the only column of a query that always returns one row, with a non-null value."""
        value: V = await self._run_query("fetchval", query)
        return value

    async def fetch_optional_value[V](self, value_type: type[V], query: Template) -> V | None:
        value: V | None = await self._run_query("fetchval", query)
        return value

    async def fetch_column[V](self, value_type: type[V], query: Template) -> list[V]:
        return [value for (value,) in await self._run_query("fetch", query)]

    async def fetch_dict[K, V](self, key_type: type[K], value_type: type[V], query: Template) -> dict[K, V]:
        """Map the first column of a two-column query to the second."""
        return dict(await self._run_query("fetch", query))

    async def has_rows(self, query: Template) -> bool:
        return await self._run_query("fetchrow", query) is not None

    async def execute(self, query: Template) -> int:
        """Run one statement and return the number of rows that it affected."""
        row_count = (await self._run_query("execute", query)).rpartition(" ")[2]
        return int(row_count) if row_count.isdigit() else 0

    async def execute_atomically(self, *statements: Statement) -> None:
        """Apply all of `statements` or none, in one round trip. A failed guard raises its own error."""
        if not statements:
            return
        sql, arguments = combine_statements(statements)
        try:
            await self._send("fetchrow", sql, *arguments)
        except asyncpg.PostgresError as error:
            if error.sqlstate == _GUARD_FAILED_SQLSTATE:
                raise statements[int(error.args[0])].error_if_no_rows or error from None
            raise

    async def execute_many(self, rendered_sql: str, argument_lists: Sequence[Sequence[object]]) -> None:
        """Run the output of `combine_statements` once per argument list, atomically, in one round trip."""
        await self._send("executemany", rendered_sql, argument_lists)

    @asynccontextmanager
    async def begin(self) -> AsyncIterator[Transaction]:
        """Commit unless the block raises. On a `Transaction` this opens a savepoint."""
        transaction = self.raw.transaction()
        await self._map_errors(transaction.start())
        try:
            yield Transaction(self.raw)
        except BaseException:
            if not self._is_closed():
                await self._map_errors(transaction.rollback())
            raise
        await self._map_errors(transaction.commit())

    def _run_query(self, method: str, query: Template) -> Awaitable[Any]:
        arguments: list[object] = []
        return self._send(method, render_sql(query, arguments), *arguments)

    async def _send(self, method: str, sql: str, *arguments: object) -> Any:
        try:
            result = getattr(self.raw, method)(sql, *arguments)
        except asyncpg.InterfaceError as error:  # the pool has already reclaimed the closed connection
            raise ServiceUnavailableError(OutageCause.UNREACHABLE) from error
        return await self._map_errors(result)

    async def _map_errors[T](self, result: Awaitable[T]) -> T:
        try:
            return await result
        except Exception as error:
            if isinstance(error, OSError) and not self._is_closed():
                self.raw.terminate()  # TimeoutError is an OSError: a rollback would wait for the server again
            if self._is_closed() or isinstance(error, OUTAGES):
                raise build_database_outage(error) from error
            if isinstance(error, _UNSTORABLE_VALUE_ERRORS) or isinstance(error.__cause__, OverflowError | UnicodeError):
                message = LazyText("A number is too large, or a text has unreadable characters.")
                raise InvalidArgumentError(message) from error
            raise

    def _is_closed(self) -> bool:
        try:
            return bool(self.raw.is_closed())
        except asyncpg.InterfaceError:
            return True


class Transaction(Connection):
    """A connection inside a transaction.

    A function takes this type if it acquires a lock that must outlast one statement, or makes several writes.
    """

    __slots__ = ()

    async def iter_batches[R](self, row_type: type[R], query: Template) -> AsyncIterator[list[R]]:
        """Read a result of any size through a server-side cursor."""
        cursor = await self._run_query("cursor", query)
        while records := await self._map_errors(cursor.fetch(_CURSOR_BATCH_SIZE)):
            yield _build_rows(row_type, records)


def _build_rows[R](row_type: type[R], records: list[Any]) -> list[R]:
    if records and tuple(records[0].keys()) == getattr(row_type, "__match_args__", None):
        return list(starmap(row_type, records))  # several times faster than passing keywords
    return [row_type(**record) for record in records]
