"""Exclusive, expiring leases on phone numbers (table `call_claims`): one operator calls a shopper at a time."""

from datetime import timedelta

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError
from shop.db.connection import Connection, Row
from shop.i18n import LazyText

# Must outlast a call: the call screen renews the lease only while visible, and a mobile dialer hides it.
LEASE_DURATION = timedelta(minutes=10)


class LeaseHolder(Row):
    staff_id: int
    name: str


async def try_acquire_phone_lease(db: Connection, actor: Actor, phone: str, *, take_over: bool = False) -> bool:
    """Acquire or extend the lease. Return False if another operator holds it, unless `take_over` is set."""
    now = clock.get_now()
    expires_at = now + LEASE_DURATION
    row_count = await db.execute(
        t"""INSERT INTO call_claims AS lease (phone, staff_id, until) VALUES ({phone}, {actor.id}, {expires_at})
            ON CONFLICT (phone) DO UPDATE SET staff_id = {actor.id}, until = {expires_at}
            WHERE lease.staff_id = {actor.id} OR lease.until <= {now} OR {take_over}"""
    )
    return row_count == 1


async def acquire_phone_lease(db: Connection, actor: Actor, phone: str, *, take_over: bool = False) -> None:
    if not await try_acquire_phone_lease(db, actor, phone, take_over=take_over):
        holder = await find_lease_holder(db, phone)
        raise build_lease_conflict_error(holder.name if holder else "")


def build_lease_conflict_error(holder_name: str) -> DomainError:
    return DomainError("conflict", LazyText("{name} is calling this shopper now.", name=holder_name))


async def renew_phone_lease(db: Connection, actor: Actor, phone: str) -> bool:
    """Extend the lease if it is still `actor`'s. Never creates one, so a stale browser tab cannot reacquire it."""
    expires_at = clock.get_now() + LEASE_DURATION
    query = t"UPDATE call_claims SET until = {expires_at} WHERE phone = {phone} AND staff_id = {actor.id}"
    return await db.execute(query) == 1


async def release_phone_leases(db: Connection, actor: Actor, phone: str | None = None) -> None:
    """Release `actor`'s lease on `phone`, or all of their leases if `phone` is None."""
    await db.execute(t"DELETE FROM call_claims WHERE staff_id = {actor.id} AND phone = coalesce({phone}, phone)")


async def find_lease_holder(db: Connection, phone: str) -> LeaseHolder | None:
    return await db.fetch_optional(
        LeaseHolder,
        t"""SELECT staff_id, name FROM call_claims JOIN staff ON id = staff_id
            WHERE phone = {phone} AND until > {clock.get_now()}""",
    )


async def delete_expired_leases(db: Connection) -> None:
    await db.execute(
        t"""DELETE FROM call_claims WHERE phone = ANY(ARRAY(
                SELECT phone FROM call_claims WHERE until <= {clock.get_now()} FOR UPDATE SKIP LOCKED))"""
    )
