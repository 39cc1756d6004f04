"""The order form, shared by the call screen, the edit page and the new-order page.

Each field NAME has a hidden field `was.NAME` with its initial value. Only a field that differs from it is an edit,
so after a version conflict the form shows the current order with the operator's edits applied on top.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from admin.console.formats import format_date
from admin.console.forms import FormData
from admin.console.request import ConsoleRequest
from shop.core import clock
from shop.core.errors import ConcurrentUpdateError, DomainError, InvalidArgumentError
from shop.core.money import format_thousands
from shop.core.phones import format_phone
from shop.db.connection import Connection, Transaction
from shop.geo.regions import REGIONS
from shop.i18n import LazyText
from shop.orders.editing.details import DETAIL_NAMES, validate_details
from shop.orders.editing.edit import EditPlan, EditRequest, edit_order, plan_edit
from shop.orders.editing.notes import build_note_statements
from shop.orders.editing.product_choices import ProductChoice, VariantChoice, get_choices_by_variant
from shop.orders.lines import read_lines
from shop.orders.models import QuoteLine, RequestedItem
from shop.orders.placement.staff_entry import plan_staff_order
from shop.orders.rows import OrderRow
from shop.orders.rules import validate_phone
from shop.orders.transitions import build_status_conflict_error, lock_phone_and_order, require_address

MAX_ITEM_ROWS = 50
MAX_QUANTITY = 9999
_EDITABLE_FIELDS = (*DETAIL_NAMES, "discount")


@dataclass(frozen=True, slots=True)
class ItemRow:
    product: ProductChoice
    variant: VariantChoice
    quantity: str


@dataclass(frozen=True, slots=True)
class OrderEditor:
    order: OrderRow | None
    lines_by_variant: dict[int, QuoteLine]  # the order's saved lines
    rows: list[ItemRow]
    initial_values: dict[str, str]
    regions: dict[str, LazyText]

    @staticmethod
    def format_day_from_today(days: int) -> str:
        return format_date(clock.get_today() + timedelta(days=days))


async def load_editor(db: Connection, request: ConsoleRequest, order: OrderRow | None) -> OrderEditor:
    lines = await read_lines(db, order.id) if order else []
    items = [(str(line.variant_id), str(line.quantity)) for line in lines]
    initial_values = dict.fromkeys(_EDITABLE_FIELDS, "") | (_format_field_values(order) if order else {})
    initial_values["items"] = _serialize_items(items)
    if request.form.first_error:
        if _are_items_changed(request.form):
            items = _get_raw_items(request.form)[:MAX_ITEM_ROWS]
        if request.form.first_error.field:
            await _collect_field_errors(db, request, order)
        _drop_unchanged_fields(request)
    choices = await get_choices_by_variant(db, _parse_variant_ids(items))
    choices_by_raw_id = {str(variant_id): choice for variant_id, choice in choices.items()}
    served_regions = request.context.settings.delivery.served_regions
    return OrderEditor(
        order,
        {line.variant_id: line for line in lines},
        [ItemRow(*choices_by_raw_id[raw_id], quantity) for raw_id, quantity in items if raw_id in choices_by_raw_id],
        initial_values,
        {code: name for code, name in REGIONS.items() if code in (*served_regions, initial_values["region"])},
    )


async def parse_edit_request(
    db: Connection, request: ConsoleRequest, detail_names: Iterable[str] = DETAIL_NAMES
) -> EditRequest:
    form = request.form
    return EditRequest(
        _get_changed_details(form, detail_names),
        await _parse_items(db, form) if _are_items_changed(form) else None,
        form.get_raw("discount") if _is_changed(form, "discount") else None,
        form.get_raw("past_limit"),
        request.has_permission("discounts.unlimited"),
    )


async def plan_form_edit(db: Connection, request: ConsoleRequest, order: OrderRow | None) -> EditPlan:
    """Price the form without saving it. Of the details only `region` affects the price, so the rest may be invalid."""
    settings, edit = request.context.settings, await parse_edit_request(db, request, ["region"])
    if order:
        return await plan_edit(db, settings, order, edit, request.language)
    return await plan_staff_order(db, settings, edit, request.language)


async def lock_order_at_form_version(db: Transaction, request: ConsoleRequest, order_id: int) -> OrderRow:
    order = await lock_phone_and_order(db, order_id)
    if conflict := find_version_conflict(request.form, order):
        raise conflict
    return order


def find_version_conflict(form: FormData, order: OrderRow) -> DomainError | None:
    """Return an error if the form's `version` is stale. It names the order's status if that has changed too."""
    if order.version == form.get_integer("version"):
        return None
    return ConcurrentUpdateError() if order.status == form.get_raw("status") else build_status_conflict_error(order)


async def save_form_edit(db: Transaction, request: ConsoleRequest, order_id: int) -> None:
    """Save the edits and the note. The caller must have called `lock_order_at_form_version`."""
    edit = await parse_edit_request(db, request)
    await edit_order(db, request.context.settings, request.actor, order_id, edit, language=request.language)
    await save_note(db, request, order_id)


async def save_note(db: Connection, request: ConsoleRequest, order_id: int) -> None:
    await db.execute_atomically(*build_note_statements(request.actor, order_id, request.form.get_raw("note")))


def _format_field_values(order: OrderRow) -> dict[str, str]:
    return {name: str(getattr(order, name) or "") for name in DETAIL_NAMES} | {
        "second_phone": format_phone(order.second_phone),
        "delivery_day": format_date(order.delivery_day) if order.delivery_day else "",
        "discount": format_thousands(order.discount) if order.discount else "",
    }


def _is_changed(form: FormData, name: str) -> bool:
    return name in form and form.get_raw(name) != form.get_raw(f"was.{name}")


def _get_changed_details(form: FormData, names: Iterable[str]) -> dict[str, str]:
    return {name: form.get_raw(name) for name in names if _is_changed(form, name)}


def _get_raw_items(form: FormData) -> list[tuple[str, str]]:
    return list(zip(form.get_all("variant"), form.get_all("quantity"), strict=False))


def _serialize_items(items: list[tuple[str, str]]) -> str:
    return " ".join(map("*".join, items))


def _are_items_changed(form: FormData) -> bool:
    return "was.items" in form and _serialize_items(_get_raw_items(form)) != form.get_raw("was.items")


def _is_id(raw_id: str) -> bool:
    return raw_id.isdecimal() and len(raw_id) < 18


def _parse_variant_ids(items: list[tuple[str, str]]) -> list[int]:
    return [int(raw_id) for raw_id, _ in items if _is_id(raw_id)]


async def _parse_items(db: Connection, form: FormData) -> list[RequestedItem]:
    items = _get_raw_items(form)
    if len(items) > MAX_ITEM_ROWS:
        raise InvalidArgumentError(LazyText("Select at most {count} at a time.", count=MAX_ITEM_ROWS), "items")
    choices = await get_choices_by_variant(db, _parse_variant_ids(items))
    requested_items = []
    for raw_id, raw_quantity in items:
        if not _is_id(raw_id) or int(raw_id) not in choices:
            raise InvalidArgumentError(LazyText("One of these items is no longer in the catalog."), "items")
        product, variant = choices[int(raw_id)]
        quantity = FormData([("items", raw_quantity)]).get_integer("items", high=MAX_QUANTITY)
        requested_items.append(RequestedItem(product.code, variant.sku, quantity))
    return requested_items


async def _collect_field_errors(db: Connection, request: ConsoleRequest, order: OrderRow | None) -> None:
    """Validate each field separately: a use case raises only its first error, and the form should show all."""
    form, settings = request.form, request.context.settings
    for name in DETAIL_NAMES:
        with form.capture_errors():
            validate_details(_get_changed_details(form, [name]), settings)
    with form.capture_errors():
        await plan_form_edit(db, request, order)
    if form.get_flag("confirmed") or form.get_raw("do") == "confirmed":
        with form.capture_errors():
            require_address(form.get_raw("address").strip())
    if order is None:
        with form.capture_errors():
            validate_phone(form.get_raw("phone"), settings)
        for name in ("phone", "customer_name", "region"):
            with form.capture_errors():
                form.get_text(name, required=True)


def _drop_unchanged_fields(request: ConsoleRequest) -> None:
    """Remove unedited fields from `request.form`, so that they render with the order's current values."""
    form = request.form
    names = [name for name in form.get_names() if name not in _EDITABLE_FIELDS or _is_changed(form, name)]
    request.form = FormData((name, value) for name in names for value in form.get_all(name))
    request.form.first_error, request.form.errors = form.first_error, form.errors
