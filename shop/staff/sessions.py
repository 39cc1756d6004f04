"""Staff sessions. Only a token's hash is stored, so a copy of the database grants no access."""

import secrets
from datetime import datetime, timedelta
from hashlib import sha256

from shop.core import clock
from shop.db.connection import Connection, Row
from shop.db.statements import Statement, build_insert, build_update
from shop.staff.roles import Member

IDLE_TIMEOUT = timedelta(hours=24)
MAX_SESSION_AGE = timedelta(days=14)
_TOUCH_INTERVAL = timedelta(minutes=5)


class _SessionRow(Row):
    id: int
    name: str
    role: str
    seen_at: datetime


def generate_session_token() -> str:
    return secrets.token_urlsafe(32)


async def start_session(db: Connection, member_id: int) -> str:
    token, now = generate_session_token(), clock.get_now()
    await db.execute_atomically(
        Statement(t"DELETE FROM staff_sessions WHERE staff_id = {member_id} AND seen_at < {now - IDLE_TIMEOUT}"),
        build_insert("staff_sessions", token_hash=_hash_token(token), staff_id=member_id, began_at=now, seen_at=now),
        build_update("staff", member_id, signed_in_at=now),
    )
    return token


async def authenticate_session(db: Connection, token: str) -> Member | None:
    now, token_hash = clock.get_now(), _hash_token(token)
    session = await db.fetch_optional(
        _SessionRow,
        t"""SELECT id, name, role, seen_at FROM staff_sessions JOIN staff ON id = staff_id
            WHERE token_hash = {token_hash} AND seen_at > {now - IDLE_TIMEOUT} AND began_at > {now - MAX_SESSION_AGE}
                AND disabled_at IS NULL""",
    )
    if session is None:
        return None
    if session.seen_at < now - _TOUCH_INTERVAL:
        await db.execute(t"UPDATE staff_sessions SET seen_at = {now} WHERE token_hash = {token_hash}")
    return Member(session.id, session.name, session.role)


def build_session_delete(token: str) -> Statement:
    return Statement(t"DELETE FROM staff_sessions WHERE token_hash = {_hash_token(token)}")


def build_member_sessions_delete(member_id: int, *, except_token: str = "") -> Statement:
    return Statement(
        t"DELETE FROM staff_sessions WHERE staff_id = {member_id} AND token_hash <> {_hash_token(except_token)}"
    )


def _hash_token(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()
