"""Locks orders and changes their status. An `OrderRow` argument must be locked in the current transaction."""

from collections.abc import Sequence
from typing import Any

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import ConcurrentUpdateError, DomainError, InvalidArgumentError
from shop.customers.locking import lock_phone
from shop.db.connection import Connection, Transaction
from shop.db.statements import Statement, build_update
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.inventory.reservations import build_reservation_statements, get_reserved_units
from shop.orders.merge_tree import count_daily_quota_usage
from shop.orders.rows import OrderRow
from shop.orders.statuses import CANCEL_REASONS, OPEN_STATUSES, STATUS_NAMES, TRANSITIONS, OrderStatus
from shop.settings.model import Settings


async def read_order(db: Connection, order_id: int) -> OrderRow:
    return _require_order(await db.fetch_optional(OrderRow, t"SELECT * FROM orders WHERE id = {order_id}"), order_id)


async def lock_order(db: Transaction, order_id: int, expected_version: int | None = None) -> OrderRow:
    """Raises `ConcurrentUpdateError` if `expected_version` is set and differs from the order's."""
    row = await db.fetch_optional(OrderRow, t"SELECT * FROM orders WHERE id = {order_id} FOR NO KEY UPDATE")
    order = _require_order(row, order_id)
    if expected_version not in (None, order.version):
        raise ConcurrentUpdateError
    return order


async def lock_phone_and_order(
    db: Transaction, order_id: int, expected_version: int | None = None, *, extra_order_ids: Sequence[int] = ()
) -> OrderRow:
    """For a change that affects the phone's limits or its other orders.

    Also locks the phone's open orders and those in `extra_order_ids`, all at once in id order to avoid deadlocks.
    """
    phone = (await read_order(db, order_id)).phone
    if phone:
        await lock_phone(db, phone)
        order_ids = [order_id, *extra_order_ids]
        await db.execute(
            t"""SELECT FROM orders WHERE phone = {phone}
                AND (id = ANY({order_ids}) OR status IN {OPEN_STATUSES:literal})
                ORDER BY id FOR NO KEY UPDATE"""
        )
    return await lock_order(db, order_id, expected_version)


def build_order_update(order: OrderRow, /, **columns: object) -> Statement:
    """Makes `order` outdated: call `lock_order` again before another update."""
    return build_update("orders", order.id, version=order.version + 1, change_position=None, **columns)


def build_status_conflict_error(order: OrderRow) -> DomainError:
    message = LazyText(
        "Order {number} is now “{status}”, so this cannot be done.", number=order.id, status=STATUS_NAMES[order.status]
    )
    return DomainError("conflict", message, status=order.status)


def build_transition_statements(
    actor: Actor,
    order: OrderRow,
    new_status: OrderStatus,
    /,
    event_data: dict[str, object] | None = None,
    **columns: object,
) -> list[Statement]:
    """Set the status to `new_status`, update `columns`, and record the transition's event with `event_data`."""
    code = TRANSITIONS[order.status].get(new_status)
    if code is None:
        raise build_status_conflict_error(order)
    return [
        build_order_update(order, status=new_status, status_at=clock.get_now(), **columns),
        *build_event_statements(code, actor, order_id=order.id, was=order.status, to=new_status, **event_data or {}),
    ]


async def confirm_order(db: Transaction, actor: Actor, order: OrderRow) -> None:
    statements = build_transition_statements(
        actor, order, "confirmed", confirmed_at=clock.get_now(), **_build_operator_columns(actor, order)
    )
    require_address(order.address)
    await db.execute_atomically(*statements)


def require_address(address: str) -> None:
    if not address:
        raise InvalidArgumentError(LazyText("Enter the address before confirming."), "address")


async def cancel_order(db: Transaction, settings: Settings, actor: Actor, order: OrderRow, reason: str) -> None:
    if reason not in CANCEL_REASONS:
        raise InvalidArgumentError(LazyText("Choose a reason for cancelling."), "reason")
    statements = build_transition_statements(
        actor, order, "cancelled", {"reason": reason}, cancel_reason=reason, **_build_operator_columns(actor, order)
    )
    statements += build_reservation_statements(
        actor, order.id, current_units=await get_reserved_units(db, order.id), target_units={}
    )
    if reason == "fake":
        quota_usage = await count_daily_quota_usage(db, settings.limits, order.id)
        statements += [quota.build_refund_statement(unit_count) for quota, unit_count in quota_usage.items()]
    await db.execute_atomically(*statements)


def _require_order(order: OrderRow | None, order_id: int) -> OrderRow:
    if order is None:
        raise DomainError("order_not_found", LazyText("There is no order {number}.", number=order_id))
    return order


def _build_operator_columns(actor: Actor, order: OrderRow) -> dict[str, Any]:
    """Cancelling a confirmed order keeps the `operator_id` of whoever confirmed it."""
    return {"operator_id": actor.id} if actor.kind == "staff" and not order.operator_id else {}
