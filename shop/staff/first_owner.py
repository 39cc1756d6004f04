"""The set-up link that creates the first owner. It is valid only while the shop has no owner."""

from shop.context import AppContext
from shop.core.actor import SYSTEM
from shop.core.errors import DomainError
from shop.db.connection import Connection, Transaction
from shop.i18n import LazyText
from shop.staff.members import insert_member, lock_staff
from shop.staff.passwords import hash_new_password
from shop.staff.roles import Member

_PURPOSE = "first-owner"


async def has_owner(db: Connection) -> bool:
    return await db.has_rows(t"SELECT FROM staff WHERE role = 'owner'")


async def get_setup_link(context: AppContext) -> str | None:
    async with context.pool.acquire() as db:
        return (
            None if await has_owner(db) else context.build_url(f"/admin/welcome/{context.signer.sign(_PURPOSE, '1')}")
        )


async def check_setup_link(db: Connection, context: AppContext, secret: str) -> None:
    if context.signer.verify(_PURPOSE, secret) is None or await has_owner(db):
        raise DomainError("not_found", LazyText("This set-up link is wrong, or has been used already."))


async def add_first_owner(db: Transaction, context: AppContext, secret: str, name: str, password: str) -> Member:
    await lock_staff(db)
    await check_setup_link(db, context, secret)
    return await insert_member(db, SYSTEM, name, "owner", await hash_new_password(password))
