"""Untyped SQL with $n parameters, for arranging and inspecting rows without the data layer under test."""

import asyncpg


class AttributeRecord(asyncpg.Record):
    def __getattr__(self, name):
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


async def query_rows(db, sql, *arguments):
    return await db.raw.fetch(sql, *arguments, record_class=AttributeRecord)


async def query_row(db, sql, *arguments):
    return await db.raw.fetchrow(sql, *arguments, record_class=AttributeRecord)


async def query_value(db, sql, *arguments):
    return await db.raw.fetchval(sql, *arguments)


async def execute_sql(db, sql, *arguments):
    """Return the number of affected rows."""
    row_count = (await db.raw.execute(sql, *arguments)).rpartition(" ")[2]
    return int(row_count) if row_count.isdigit() else 0
