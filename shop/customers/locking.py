"""The row lock on a phone, which precedes the locks on its orders."""

from shop.db.connection import Transaction


async def lock_phone(db: Transaction, phone: str) -> None:
    """Also increments `customers.version`, so that a concurrent placement for `phone` validates again."""
    await db.execute(
        t"""INSERT INTO customers AS customer (phone, version) VALUES ({phone}, 1)
            ON CONFLICT (phone) DO UPDATE SET version = customer.version + 1"""
    )
