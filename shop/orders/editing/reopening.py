"""Returns a confirmed or cancelled order to the `received` status."""

from shop.core.actor import Actor
from shop.core.errors import DomainError
from shop.db.connection import Transaction
from shop.db.statements import Statement
from shop.i18n import Language, LazyText
from shop.orders.editing.phone_limits import build_limit_override_statements, find_exceeded_limit
from shop.orders.lines import prepare_reservation_statements, read_lines
from shop.orders.merge_tree import count_daily_quota_usage
from shop.orders.preconditions import load_phone_history
from shop.orders.rows import OrderRow
from shop.orders.transitions import build_status_conflict_error, build_transition_statements, lock_phone_and_order
from shop.settings.model import Settings


async def unconfirm_order(db: Transaction, actor: Actor, order: OrderRow, **event_data: object) -> None:
    """`order` must be locked. It keeps its reservation."""
    if order.status != "confirmed":
        raise build_status_conflict_error(order)
    await db.execute_atomically(*_build_reopen_statements(actor, order, event_data))


async def reopen_order(
    db: Transaction,
    settings: Settings,
    actor: Actor,
    order_id: int,
    expected_version: int | None = None,
    *,
    override_reason: str = "",
    language: Language = "en",
) -> None:
    """A cancelled order reopens at its original prices, if stock and the limits allow."""
    order = await lock_phone_and_order(db, order_id, expected_version)
    if order.status != "cancelled":
        await unconfirm_order(db, actor, order)
        return
    if order.merged_into:
        message = LazyText("This order was merged into {number}. Change that one.", number=order.merged_into)
        raise DomainError("conflict", message)
    history = await load_phone_history(db, order.phone, excluded_order_id=order.id)
    limit_error = find_exceeded_limit(await read_lines(db, order.id), [], history, settings.limits, language)
    await restore_cancelled_order(db, settings, actor, order, language)
    await db.execute_atomically(*build_limit_override_statements(actor, order.id, limit_error, override_reason))


async def restore_cancelled_order(
    db: Transaction, settings: Settings, actor: Actor, order: OrderRow, language: Language
) -> None:
    """`order` must be locked. Reserve its stock again, and consume the quota that cancelling as fake refunded."""
    if order.anonymised_at:
        raise DomainError("conflict", LazyText("This order's personal data was erased, so it cannot be reopened."))
    statements = _build_reopen_statements(actor, order, {})
    statements += await prepare_reservation_statements(db, actor, order.id, await read_lines(db, order.id), language)
    if order.cancel_reason == "fake":
        quota_error = DomainError("rate_limited", LazyText("The limit of AI orders for that day is full."))
        quota_usage = await count_daily_quota_usage(db, settings.limits, order.id)
        statements += [
            quota.build_bulk_consume_statement(unit_count, quota_error) for quota, unit_count in quota_usage.items()
        ]
    await db.execute_atomically(*statements)


def _build_reopen_statements(actor: Actor, order: OrderRow, event_data: dict[str, object]) -> list[Statement]:
    null_columns = dict.fromkeys(("confirmed_at", "operator_id", "cancel_reason", "merged_into"))
    return build_transition_statements(actor, order, "received", event_data, **null_columns)
