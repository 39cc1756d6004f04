"""Staff member management. Members are disabled, never deleted, because events refer to them."""

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError, NotFoundError
from shop.core.text import normalize_text, sanitize_text
from shop.db.connection import Connection, Transaction
from shop.db.locks import acquire_advisory_lock
from shop.db.statements import build_update
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.staff.passwords import generate_password, hash_new_password
from shop.staff.roles import GRANTS, Member
from shop.staff.rows import StaffMemberRow
from shop.staff.sessions import build_member_sessions_delete

MAX_NAME_LENGTH = 60


async def add_member(db: Connection, actor: Actor, name: str, role: str) -> tuple[Member, str]:
    """Return the new member and a generated password that is stored only as a hash."""
    password = generate_password()
    return await insert_member(db, actor, name, role, await hash_new_password(password)), password


async def insert_member(db: Connection, actor: Actor, name: str, role: str, password_hash: str) -> Member:
    name = sanitize_text(name, max_length=MAX_NAME_LENGTH, field="name")
    if not normalize_text(name):
        raise InvalidArgumentError(LazyText("A name needs letters or digits."), "name")
    member_id = await db.fetch_optional_value(
        int,
        t"""INSERT INTO staff (name, login, role, password_hash, created_at)
            VALUES ({name}, {normalize_text(name)}, {_validate_role(role)}, {password_hash}, {clock.get_now()})
            ON CONFLICT DO NOTHING RETURNING id""",
    )
    if member_id is None:
        raise InvalidArgumentError(LazyText("Somebody is already called {name}. Add a surname.", name=name), "name")
    await db.execute_atomically(*build_event_statements("staff.added", actor, staff_id=member_id, role=role))
    return Member(member_id, name, role)


async def list_members(db: Connection) -> list[StaffMemberRow]:
    return await db.fetch_all(StaffMemberRow, t"SELECT * FROM staff ORDER BY disabled_at IS NOT NULL, login")


async def get_staff_names(db: Connection) -> dict[int, str]:
    return await db.fetch_dict(int, str, t"SELECT id, name FROM staff ORDER BY login")


async def get_member(db: Connection, member_id: int) -> StaffMemberRow:
    member = await db.fetch_optional(StaffMemberRow, t"SELECT * FROM staff WHERE id = {member_id}")
    if member is None:
        raise NotFoundError
    return member


async def find_member_by_name(db: Connection, name: str) -> StaffMemberRow | None:
    return await db.fetch_optional(StaffMemberRow, t"SELECT * FROM staff WHERE login = {normalize_text(name)}")


async def change_role(db: Transaction, actor: Actor, member_id: int, role: str) -> None:
    await lock_staff(db)
    previous_role = (await get_member(db, member_id)).role
    if previous_role != _validate_role(role):
        await _require_another_owner(db, member_id)
        changed = build_event_statements("staff.role_changed", actor, staff_id=member_id, was=previous_role, role=role)
        await db.execute_atomically(build_update("staff", member_id, role=role), *changed)


async def disable_member(db: Transaction, actor: Actor, member_id: int) -> None:
    await lock_staff(db)
    if (await get_member(db, member_id)).disabled_at is None:
        await _require_another_owner(db, member_id)
        await db.execute_atomically(
            build_update("staff", member_id, disabled_at=clock.get_now()),
            build_member_sessions_delete(member_id),
            *build_event_statements("staff.disabled", actor, staff_id=member_id),
        )


async def enable_member(db: Connection, actor: Actor, member_id: int) -> None:
    if (await get_member(db, member_id)).disabled_at:
        await db.execute_atomically(
            build_update("staff", member_id, disabled_at=None),
            build_member_sessions_delete(member_id),
            *build_event_statements("staff.enabled", actor, staff_id=member_id),
        )


async def reset_password(db: Connection, actor: Actor, member_id: int) -> str:
    """Return a newly generated password. Also disable TOTP and end all of the member's sessions."""
    await get_member(db, member_id)
    password = generate_password()
    await db.execute_atomically(
        build_update("staff", member_id, password_hash=await hash_new_password(password), totp_secret=None),
        build_member_sessions_delete(member_id),
        *build_event_statements("staff.password_reset", actor, staff_id=member_id),
    )
    return password


async def lock_staff(db: Transaction) -> None:
    """Serialize changes to the set of owners until the transaction ends."""
    await acquire_advisory_lock(db, "staff")


async def _require_another_owner(db: Connection, member_id: int) -> None:
    if await db.fetch_column(int, t"SELECT id FROM staff WHERE role = 'owner' AND disabled_at IS NULL") == [member_id]:
        raise DomainError("last_owner", LazyText("The shop needs an owner. Make somebody else an owner first."))


def _validate_role(role: str) -> str:
    if role not in GRANTS:
        raise InvalidArgumentError(LazyText("Choose one of these: {choices}.", choices=", ".join(GRANTS)), "role")
    return role
