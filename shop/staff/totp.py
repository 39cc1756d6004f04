"""Optional two-factor authentication with TOTP (RFC 6238)."""

import hmac

import pyotp

from shop.core import clock
from shop.core.errors import InvalidArgumentError
from shop.db.connection import Connection
from shop.db.statements import build_update
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.staff.roles import Member


def generate_secret() -> str:
    return pyotp.random_base32()


def build_provisioning_uri(secret: str, name: str, shop_name: str) -> str:
    return pyotp.TOTP(secret).provisioning_uri(name.replace(":", " "), issuer_name=shop_name.replace(":", " "))


async def consume_code(db: Connection, member_id: int, secret: str, code: str) -> bool:
    """Return whether `code` is valid and has not been used before."""
    step = _find_time_step(secret, code)
    return await db.execute(t"UPDATE staff SET totp_step = {step} WHERE id = {member_id} AND totp_step < {step}") == 1


async def enable_totp(db: Connection, member: Member, secret: str, code: str) -> None:
    if not (step := _find_time_step(secret, code)):
        raise InvalidArgumentError(LazyText("This code is wrong. Type the one that the app shows now."), "code")
    await db.execute_atomically(
        build_update("staff", member.id, totp_secret=secret, totp_step=step),
        *build_event_statements("staff.totp_on", member.actor, staff_id=member.id),
    )


async def disable_totp(db: Connection, member: Member) -> None:
    off = build_event_statements("staff.totp_off", member.actor, staff_id=member.id)
    await db.execute_atomically(build_update("staff", member.id, totp_secret=None), *off)


def _find_time_step(secret: str, code: str) -> int:
    """Return the 30-second step that `code` matches, allowing one step of clock skew, or 0."""
    totp, code_bytes = pyotp.TOTP(secret), "".join(code.split()).encode(errors="replace")
    now = totp.timecode(clock.get_now())
    steps = (now + 1, now, now - 1)
    return next((step for step in steps if hmac.compare_digest(totp.generate_otp(step).encode(), code_bytes)), 0)
