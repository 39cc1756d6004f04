import asyncio
from datetime import timedelta

import pyotp
import pytest

from shop.core import clock
from shop.core.actor import SYSTEM
from shop.core.errors import DomainError
from shop.staff import authentication, members, totp
from shop.staff.authentication import MAX_ATTEMPTS_PER_NAME_AND_ADDRESS, sign_in
from shop.staff.passwords import hash_new_password
from shop.staff.sessions import authenticate_session
from tests.support.sql import query_row, query_value

PASSWORD = "olma anor behi"


@pytest.fixture
async def member(db):
    return await members.insert_member(db, SYSTEM, "Gʻayrat", "operator", await hash_new_password(PASSWORD))


@pytest.fixture
def try_sign_in(context):
    async def try_sign_in(name="Gʻayrat", password=PASSWORD, code="", address="203.0.113.1"):
        try:
            await sign_in(context.pool, name, password, code, address)
        except DomainError as error:
            return error.code
        return "ok"

    return try_sign_in


async def test_sign_in_ignores_case_script_and_apostrophes_in_the_name(member, try_sign_in):
    assert [await try_sign_in(name) for name in (" g'ayrat ", "GAYRAT", "Ғайрат")] == ["ok"] * 3


async def test_neither_the_password_nor_the_token_is_stored(context, db, member):
    _, token = await sign_in(context.pool, member.name, PASSWORD, "", "203.0.113.1")
    stored = await query_row(db, "SELECT * FROM staff JOIN staff_sessions ON staff_id = id")
    assert stored.password_hash.startswith("$argon2id$")
    assert token not in str(stored)
    assert await authenticate_session(db, token) == member


@pytest.mark.parametrize("name", ["Gʻayrat", "Nobody"])
async def test_concurrent_attempts_are_limited_whether_or_not_the_name_exists(member, try_sign_in, name):
    results = await asyncio.gather(*(try_sign_in(name, "wrong") for _ in range(MAX_ATTEMPTS_PER_NAME_AND_ADDRESS + 4)))
    assert sorted(results) == ["rate_limited"] * 4 + ["wrong_password"] * MAX_ATTEMPTS_PER_NAME_AND_ADDRESS


async def test_the_rate_limit_expires_and_does_not_block_other_addresses(member, try_sign_in, move_clock, monkeypatch):
    monkeypatch.setattr(authentication, "MAX_ATTEMPTS_PER_NAME_AND_ADDRESS", 2)
    await try_sign_in(password="wrong"), await try_sign_in(password="wrong")
    assert await try_sign_in() == "rate_limited"
    assert await try_sign_in(address="198.51.100.7") == "ok"
    move_clock(timedelta(minutes=16))
    assert await try_sign_in() == "ok"


async def test_one_address_cannot_try_many_names_nor_many_addresses_one_name(member, try_sign_in, monkeypatch):
    monkeypatch.setattr(authentication, "MAX_ATTEMPTS_PER_ADDRESS", 2)
    monkeypatch.setattr(authentication, "MAX_ATTEMPTS_PER_NAME", 2)
    assert [await try_sign_in(name) for name in "abc"][-2:] == ["wrong_password", "rate_limited"]
    results = [await try_sign_in(password="wrong", address=f"192.0.2.{host}") for host in range(3)]
    assert results[-2:] == ["wrong_password", "rate_limited"]


async def test_successful_attempts_consume_no_quota(member, try_sign_in, monkeypatch):
    monkeypatch.setattr(authentication, "MAX_ATTEMPTS_PER_NAME_AND_ADDRESS", 2)
    assert await try_sign_in(password="wrong") == "wrong_password"
    assert [await try_sign_in() for _ in range(4)] == ["ok"] * 4


async def test_only_failures_are_counted_among_concurrent_attempts(db, member, try_sign_in):
    results = await asyncio.gather(*(try_sign_in(password=raw_input) for raw_input in [PASSWORD, "wrong"] * 3))
    assert results == ["ok", "wrong_password"] * 3
    assert await query_value(db, "SELECT array_agg(used) FROM tallies") == [3, 3, 3]
    assert await query_value(db, "SELECT count(*) FROM tally_marks") == 9


async def test_a_disabled_member_gets_the_wrong_password_error(db, member, try_sign_in):
    await members.disable_member(db, SYSTEM, member.id)
    assert await try_sign_in() == "wrong_password"


async def test_a_session_ends_after_a_day_unused_and_after_two_weeks_in_any_case(context, db, member, move_clock):
    (_, idle), (_, busy) = [await sign_in(context.pool, member.name, PASSWORD, "", "::1") for _ in "12"]
    for _ in range(14):
        move_clock(timedelta(hours=23))
        assert await authenticate_session(db, busy) == member
    assert await authenticate_session(db, idle) is None
    move_clock(timedelta(hours=23))
    assert await authenticate_session(db, busy) is None


async def test_a_totp_code_is_required_after_the_password_and_is_single_use(db, member, try_sign_in, move_clock):
    authenticator = pyotp.TOTP(totp.generate_secret())
    await totp.enable_totp(db, member, authenticator.secret, authenticator.at(clock.get_now()))
    move_clock(timedelta(minutes=2))
    code = authenticator.at(clock.get_now())
    assert await try_sign_in(password="wrong", code=code) == "wrong_password"
    assert [await try_sign_in(code=raw_input) for raw_input in ("", "да")] == ["code_needed"] * 2
    assert await try_sign_in(code=f"{code[:3]} {code[3:]}") == "ok"
    assert await try_sign_in(code=code) == "code_needed"


async def test_a_password_reset_disables_totp(db, member, try_sign_in):
    authenticator = pyotp.TOTP(totp.generate_secret())
    await totp.enable_totp(db, member, authenticator.secret, authenticator.at(clock.get_now()))
    password = await members.reset_password(db, SYSTEM, member.id)
    assert (await try_sign_in(), await try_sign_in(password=password)) == ("wrong_password", "ok")


@pytest.mark.parametrize("weak", ["short", "1234567890", "aaaaaaaaaaaa", "Qwertyuiop", "9876543210", "ab" * 150])
async def test_a_weak_password_is_refused(weak):
    with pytest.raises(DomainError) as raised:
        await hash_new_password(weak)
    assert raised.value.field == "password"
