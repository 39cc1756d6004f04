import asyncio

import pytest

from shop.core.actor import SYSTEM
from shop.core.errors import DomainError
from shop.staff import members
from shop.staff.first_owner import add_first_owner, get_setup_link
from tests.support.console import add_staff
from tests.support.sql import query_value


async def run_in_transaction(context, change, *args):
    async with context.pool.begin() as db:
        return await change(db, *args)


async def test_two_owners_who_remove_each_other_at_once_leave_one(context, db):
    first, second = await add_staff(context, "owner"), await add_staff(context, "owner")
    outcomes = await asyncio.gather(
        run_in_transaction(context, members.disable_member, first.actor, second.id),
        run_in_transaction(context, members.change_role, second.actor, first.id, "operator"),
        return_exceptions=True,
    )
    assert [outcome.code for outcome in outcomes if outcome] == ["last_owner"]
    assert await query_value(db, "SELECT count(*) FROM staff WHERE role = 'owner' AND disabled_at IS NULL") == 1


@pytest.mark.parametrize(("name", "cause"), [("АЗИЗ", "already called"), ("!!", "letters"), ("a" * 61, "long")])
async def test_a_name_that_cannot_be_signed_in_with_is_refused(context, name, cause):
    await add_staff(context, name="Aziz")
    with pytest.raises(DomainError, match=cause):
        await add_staff(context, name=name)


async def test_concurrent_uses_of_the_setup_link_create_one_owner(context, db):
    secret = (await get_setup_link(context)).rpartition("/")[2]
    attempts = (run_in_transaction(context, add_first_owner, context, secret, name, "olma anor behi") for name in "abc")
    await asyncio.gather(*attempts, return_exceptions=True)
    assert len(await members.list_members(db)) == 1
    assert await get_setup_link(context) is None


async def test_the_setup_link_stays_valid_until_an_owner_exists(context, db):
    await members.insert_member(db, SYSTEM, "Malika", "operator", "none")
    assert await get_setup_link(context)
