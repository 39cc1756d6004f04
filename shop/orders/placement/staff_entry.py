"""Places the orders that staff enter in the console, through the same pipeline as any other order."""

from dataclasses import replace

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import ConcurrentUpdateError
from shop.core.phones import normalize_phone
from shop.core.text import sanitize_text
from shop.db.connection import Connection
from shop.db.statements import Statement, build_insert
from shop.i18n import Language
from shop.orders.checkout.store import find_checkout_order_id
from shop.orders.editing.details import validate_details
from shop.orders.editing.edit import EditPlan, EditRequest, OrderTotals, check_discount, edit_order, parse_discount
from shop.orders.editing.notes import build_note_statements
from shop.orders.editing.phone_limits import (
    build_limit_override_statements,
    find_exceeded_limit,
    require_override_reason,
)
from shop.orders.models import OrderRequest, Recipient, RequestedItem, calculate_items_total
from shop.orders.numbers import is_test_order_id
from shop.orders.placement.pipeline import IdempotencyGuard, PlacementContext, place_order
from shop.orders.preconditions import load_offers, load_phone_history
from shop.orders.pricing import load_quote
from shop.orders.rules import MAX_ADDRESS_LENGTH, resolve_lines
from shop.orders.transitions import confirm_order, lock_order, lock_phone_and_order, require_address
from shop.settings.model import Settings


async def place_staff_order(
    db: Connection,
    settings: Settings,
    actor: Actor,
    phone: str,
    edit: EditRequest,
    language: Language,
    *,
    form_key: str,
    note: str = "",
    is_confirmed: bool = False,
) -> int:
    """Idempotent per `form_key`. `db` must not be in a transaction."""
    if is_confirmed:
        require_address(sanitize_text(edit.details.get("address", ""), max_length=MAX_ADDRESS_LENGTH, field="address"))
    guard = _build_form_guard(form_key)
    order_id = await guard.find_existing_order(db)
    if order_id is None:
        name, region, address = (edit.details.get(key, "") for key in ("customer_name", "region", "address"))
        request = OrderRequest(_get_ordered_items(edit), Recipient(name, phone, region, address), language)
        placement = PlacementContext(actor, "phone", "staff", idempotency_guard=guard)
        order_id = await _validate_and_place(db, settings, placement, request, edit, note)
    if is_test_order_id(order_id):
        return order_id

    # Fields that `OrderRequest` lacks are applied as an edit. If that failed, resubmitting the form applies them.
    async with db.begin() as transaction:
        order = await lock_phone_and_order(transaction, order_id)
        if order.version == 1 and order.phone == normalize_phone(phone):
            await edit_order(transaction, settings, actor, order_id, replace(edit, items=None))
            if is_confirmed:
                await confirm_order(transaction, actor, await lock_order(transaction, order_id))
    return order_id


async def plan_staff_order(db: Connection, settings: Settings, edit: EditRequest, language: Language) -> EditPlan:
    """Preview the lines and totals of an order that has not been submitted."""
    items = _get_ordered_items(edit)
    lines = resolve_lines(items, await load_offers(db, {item.product_code for item in items}), language)
    items_total = calculate_items_total(lines)
    fee = settings.delivery.get_fee(edit.details.get("region"), items_total)
    return EditPlan([], lines, OrderTotals(items_total, fee, _validate_discount(edit, items_total, settings)), {})


async def _validate_and_place(
    db: Connection, settings: Settings, placement: PlacementContext, request: OrderRequest, edit: EditRequest, note: str
) -> int:
    """Validate all of `edit` first, so that the follow-up edit cannot be rejected once the order exists."""
    quote = await load_quote(db, settings, request, "phone", override_phone_limits=True)
    validate_details(edit.details, settings)
    _validate_discount(edit, quote.items_total, settings)
    history = await load_phone_history(db, quote.recipient.phone)
    limit_error = find_exceeded_limit(quote.lines, [], history, settings.limits, request.language)
    require_override_reason(limit_error, edit.override_reason)

    def build_extra_statements(order_id: int) -> list[Statement]:
        return [
            *build_limit_override_statements(placement.actor, order_id, limit_error, edit.override_reason),
            *build_note_statements(placement.actor, order_id, note),
        ]

    placement = replace(
        placement, override_phone_limits=limit_error is not None, build_extra_statements=build_extra_statements
    )
    return (await place_order(db, settings, request, placement)).order_id


def _get_ordered_items(edit: EditRequest) -> tuple[RequestedItem, ...]:
    return tuple(item for item in edit.items or () if item.quantity)


def _validate_discount(edit: EditRequest, items_total: int, settings: Settings) -> int:
    discount = parse_discount(edit.discount or "", items_total)
    check_discount(discount, items_total, settings, edit)
    return discount


def _build_form_guard(form_key: str) -> IdempotencyGuard:
    """The key is stored as a completed checkout, which holds only the order id."""
    key = f"form:{form_key}"

    def build_claim(order_id: int) -> Statement:
        insert = build_insert(
            "checkouts", id=key, revision=1, edited_in=1, expires_at=clock.get_now(), order_id=order_id
        )
        return insert.raise_on_conflict(ConcurrentUpdateError())

    return IdempotencyGuard(build_claim, lambda db: find_checkout_order_id(db, key))
