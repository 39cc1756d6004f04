"""Queries on PostgreSQL's catalogs, so that backups need no hard-coded list of tables."""

from shop.db.connection import Connection

# Tables that an idle, empty shop writes. A row in any other table is user data.
HOUSEKEEPING_TABLES = {
    "outbox",
    "scheduled_runs",
    "refusal_counts",
    "search_misses",
    "shop_secrets",
    "tallies",
    "tally_marks",
}


async def list_stored_columns(db: Connection) -> dict[str, list[str]]:
    """Return {table: columns}, without generated columns and Alembic's table."""
    return await db.fetch_dict(
        str,
        list[str],
        t"""SELECT relname, array_agg(attname::text ORDER BY attnum) AS columns
           FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
           WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r'
             AND relname <> 'alembic_version' AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
           GROUP BY relname ORDER BY relname""",
    )


async def find_tables_with_data(db: Connection) -> list[str]:
    return [
        table
        for table in await list_stored_columns(db)
        if table not in HOUSEKEEPING_TABLES and await db.fetch_value(bool, t"SELECT EXISTS (TABLE {table:identifier})")
    ]


async def get_sequence_values(db: Connection) -> dict[str, int]:
    return await db.fetch_dict(
        str,
        int,
        t"""SELECT sequencename, last_value FROM pg_sequences
           WHERE schemaname = current_schema() AND last_value IS NOT NULL ORDER BY 1""",
    )


async def get_schema_revision(db: Connection) -> str:
    return await db.fetch_value(str, t"SELECT version_num FROM alembic_version")
