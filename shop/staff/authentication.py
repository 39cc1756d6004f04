"""Password authentication. An attempt consumes quota before it is verified, so parallel guesses are limited too."""

from datetime import timedelta
from hashlib import sha256

from shop.core.errors import DomainError
from shop.core.text import normalize_text
from shop.db.connection import Transaction
from shop.db.pool import ConnectionPool
from shop.db.statements import Statement, build_update
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.limits.quotas import Quota
from shop.staff import totp
from shop.staff.members import find_member_by_name
from shop.staff.passwords import hash_new_password, verify_password
from shop.staff.roles import Member
from shop.staff.rows import StaffMemberRow
from shop.staff.sessions import build_member_sessions_delete, start_session

ATTEMPT_WINDOW = timedelta(minutes=15)
MAX_ATTEMPTS_PER_NAME_AND_ADDRESS = 8
MAX_ATTEMPTS_PER_ADDRESS = 40  # an office may share one address
MAX_ATTEMPTS_PER_NAME = 40  # above the limit per name and address, so one client cannot lock a member out


async def sign_in(pool: ConnectionPool, name: str, password: str, code: str, address: str) -> tuple[Member, str]:
    """Return the member and a new session token. The error does not reveal whether `name` exists."""
    quotas = _get_attempt_quotas(name, address)
    row = await _authenticate_member(pool, quotas, name, password)
    if row is None:
        raise DomainError("wrong_password", LazyText("The name or the password is wrong."))
    member = Member(row.id, row.name, row.role)
    if row.totp_secret and not code.strip():
        async with pool.begin() as db:
            await _refund_attempt(db, quotas)
        raise DomainError("code_needed", LazyText("Type the code from your authenticator app."), field="code")
    async with pool.begin() as db:
        if row.totp_secret and not await totp.consume_code(db, row.id, row.totp_secret, code):
            message = LazyText("This code is wrong. Type the one that the app shows now.")
            raise DomainError("code_needed", message, field="code")
        # Fails if the password was reset during verification, which must end every session.
        await db.execute_atomically(
            Statement(
                t"SELECT FROM staff WHERE id = {row.id} AND password_hash = {row.password_hash} FOR NO KEY UPDATE",
                DomainError("wrong_password", LazyText("The name or the password is wrong.")),
            ),
            *build_event_statements("staff.signed_in", member.actor),
        )
        await _refund_attempt(db, quotas)
        return member, await start_session(db, row.id)


async def confirm_password(pool: ConnectionPool, member: Member, password: str, address: str) -> None:
    """Re-authenticate before a change that an unattended session must not be able to make."""
    quotas = _get_attempt_quotas(member.name, address)
    if await _authenticate_member(pool, quotas, member.name, password) is None:
        raise DomainError("wrong_password", LazyText("This is not your current password."), field="current")
    async with pool.begin() as db:
        await _refund_attempt(db, quotas)


async def change_password(pool: ConnectionPool, member: Member, password: str, *, keep_token: str) -> None:
    password_hash = await hash_new_password(password)
    async with pool.begin() as db:
        await db.execute_atomically(build_update("staff", member.id, password_hash=password_hash))
        await db.execute_atomically(
            build_member_sessions_delete(member.id, except_token=keep_token),
            *build_event_statements("staff.password_changed", member.actor),
        )


async def _authenticate_member(
    pool: ConnectionPool, quotas: list[Quota], name: str, password: str
) -> StaffMemberRow | None:
    error = DomainError("rate_limited", LazyText("Too many attempts. Wait 15 minutes and try again."))
    async with pool.acquire() as db:
        await db.execute_atomically(
            *(statement for quota in quotas for statement in quota.build_consume_statements(error))
        )
        row = await find_member_by_name(db, name)
    is_valid = await verify_password(password, row.password_hash if row else None)
    return row if row and is_valid and row.disabled_at is None else None


def _get_attempt_quotas(name: str, address: str) -> list[Quota]:
    name_hash = sha256(normalize_text(name).encode()).hexdigest()[:32]  # may be a mistyped password
    return [
        Quota(f"sign-in:address:{address}", MAX_ATTEMPTS_PER_ADDRESS, ATTEMPT_WINDOW),
        Quota(f"sign-in:name:{name_hash}", MAX_ATTEMPTS_PER_NAME, ATTEMPT_WINDOW),
        Quota(f"sign-in:both:{name_hash}:{address}", MAX_ATTEMPTS_PER_NAME_AND_ADDRESS, ATTEMPT_WINDOW),
    ]


async def _refund_attempt(db: Transaction, quotas: list[Quota]) -> None:
    """Only failed attempts count toward the quotas."""
    await db.execute_atomically(*(quota.build_refund_statement() for quota in quotas))
    # A separate statement, so that its snapshot has the usage rows committed while the first waited for locks.
    keys = [quota.key for quota in quotas]
    await db.execute(
        t"""DELETE FROM tally_marks USING tallies
            WHERE tallies.key = ANY({keys}) AND tally_marks.key = tallies.key AND number > used"""
    )
