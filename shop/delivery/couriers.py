"""Creating, updating and archiving couriers, both the shop's own and carriers."""

from dataclasses import asdict, dataclass, replace

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import DomainError, InvalidArgumentError, NotFoundError
from shop.core.phones import normalize_phone
from shop.core.text import sanitize_text
from shop.db.connection import Connection, Transaction
from shop.db.locks import acquire_advisory_lock
from shop.db.statements import build_update
from shop.delivery.rows import CourierRow
from shop.delivery.states import IS_UNSETTLED_SQL
from shop.delivery.validation import validate_amount
from shop.events.record import build_event_statements
from shop.i18n import LazyText

COURIER_KINDS: dict[str, LazyText] = {"own": LazyText("Own courier"), "carrier": LazyText("Carrier")}


@dataclass(frozen=True, slots=True)
class CourierDetails:
    name: str
    kind: str = "own"
    phone: str = ""
    staff_id: int | None = None
    delivery_fee: int = 0
    return_fee: int = 0


async def list_couriers(db: Connection) -> list[CourierRow]:
    return await db.fetch_all(CourierRow, t"SELECT * FROM couriers ORDER BY archived_at IS NOT NULL, name")


async def get_active_courier_names(db: Connection) -> dict[int, str]:
    return {courier.id: courier.name for courier in await list_couriers(db) if not courier.archived_at}


async def read_courier(db: Connection, courier_id: int) -> CourierRow:
    return _require_courier(await db.fetch_optional(CourierRow, t"SELECT * FROM couriers WHERE id = {courier_id}"))


async def lock_courier(db: Transaction, courier_id: int) -> CourierRow:
    """Lock order: after orders, before stock levels."""
    query = t"SELECT * FROM couriers WHERE id = {courier_id} FOR NO KEY UPDATE"
    return _require_courier(await db.fetch_optional(CourierRow, query))


async def find_courier_by_staff_id(db: Connection, staff_id: int) -> CourierRow | None:
    return await db.fetch_optional(CourierRow, t"SELECT * FROM couriers WHERE staff_id = {staff_id}")


async def list_unlinked_courier_logins(db: Connection, courier_id: int = 0) -> dict[int, str]:
    """Map id to name for staff with the courier role who are linked to no courier other than `courier_id`."""
    query = t"""SELECT id, name FROM staff WHERE role = 'courier'
        AND NOT EXISTS (SELECT FROM couriers WHERE staff_id = staff.id AND id <> {courier_id}) ORDER BY name"""
    return await db.fetch_dict(int, str, query)


async def add_courier(db: Transaction, actor: Actor, details: CourierDetails) -> int:
    details = await _validate_details(db, details, courier_id=0)
    courier_id = await db.fetch_value(
        int,
        t"""INSERT INTO couriers (name, kind, phone, staff_id, delivery_fee, return_fee)
            VALUES ({details.name}, {details.kind}, {details.phone}, {details.staff_id}, {details.delivery_fee},
                {details.return_fee}) RETURNING id""",
    )
    await db.execute_atomically(*build_event_statements("courier.added", actor, courier_id=courier_id))
    return courier_id


async def update_courier(db: Transaction, actor: Actor, courier_id: int, details: CourierDetails) -> None:
    """Changed fees apply only to outcomes recorded afterwards."""
    await lock_courier(db, courier_id)
    details = await _validate_details(db, details, courier_id)
    fees = {"delivery_fee": details.delivery_fee, "return_fee": details.return_fee}
    await db.execute_atomically(
        build_update("couriers", courier_id, **asdict(details)),
        *build_event_statements("courier.changed", actor, order_id=None, courier_id=courier_id, **fees),
    )


async def archive_courier(db: Transaction, actor: Actor, courier_id: int, *, is_archived: bool = True) -> None:
    courier = await lock_courier(db, courier_id)
    if is_archived == bool(courier.archived_at):
        return
    has_parcels = await db.fetch_value(
        bool,
        t"""SELECT EXISTS (SELECT FROM shipments WHERE courier_id = {courier_id} AND state = 'out')
            OR EXISTS (SELECT FROM shipments WHERE courier_id = {courier_id} AND {IS_UNSETTLED_SQL:sql})""",
    )
    if is_archived and (has_parcels or courier.balance):
        raise DomainError("conflict", LazyText("{name} still has parcels or cash to settle.", name=courier.name))
    await db.execute_atomically(
        build_update("couriers", courier_id, archived_at=clock.get_now() if is_archived else None),
        *build_event_statements(
            "courier.archived" if is_archived else "courier.restored", actor, courier_id=courier_id
        ),
    )


async def _validate_details(db: Transaction, details: CourierDetails, courier_id: int) -> CourierDetails:
    name, phone = sanitize_text(details.name, max_length=80, field="name"), normalize_phone(details.phone)
    if not name:
        raise InvalidArgumentError(LazyText("Enter the courier's name."), "name")
    if details.kind not in COURIER_KINDS:
        raise InvalidArgumentError(LazyText("Choose an own courier or a carrier."), "kind")
    if details.phone.strip() and not phone:
        raise InvalidArgumentError(LazyText("Enter +998 and nine digits, or leave the phone empty."), "phone")
    validate_amount(details.delivery_fee, "delivery_fee")
    validate_amount(details.return_fee, "return_fee")
    # Serialize writers, so that a duplicate request gets a validation error and not a unique violation.
    await acquire_advisory_lock(db, "couriers")
    other_couriers = [other for other in await list_couriers(db) if other.id != courier_id]
    if name.casefold() in {other.name.casefold() for other in other_couriers}:
        raise InvalidArgumentError(LazyText("There is already a courier named {name}.", name=name), "name")
    if details.staff_id is not None and details.staff_id not in await list_unlinked_courier_logins(db, courier_id):
        raise InvalidArgumentError(
            LazyText("Choose an account with the courier role that no other courier uses."), "staff_id"
        )
    return replace(details, name=name, phone=phone or "")


def _require_courier(courier: CourierRow | None) -> CourierRow:
    if courier is None:
        raise NotFoundError(LazyText("There is no such courier."))
    return courier
