"""Read-only checks that a command makes before it migrates or fills a database."""

from shop.db.connection import Connection


async def can_fold_cyrillic(db: Connection) -> bool:
    """Test the encoding first: a non-UTF-8 database may reject the literals of the second query."""
    encoding = await db.fetch_value(str, t"SELECT current_setting('server_encoding')")
    return encoding == "UTF8" and await db.fetch_value(bool, t"SELECT lower('Ч') = 'ч'")


async def can_create_tables(db: Connection) -> bool:
    return await db.has_rows(t"SELECT WHERE has_schema_privilege(current_schema(), 'CREATE')")


async def has_products(db: Connection) -> bool:
    return await db.has_rows(t"SELECT FROM products LIMIT 1")
