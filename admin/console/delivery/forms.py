"""Parsers for the form fields that several delivery pages share."""

from admin.console.forms import FormData
from shop.delivery.outcomes import DeliveryOutcome


def parse_selected_versions(form: FormData) -> dict[int, int]:
    return {order_id: form.get_integer(f"version-{order_id}") for order_id in form.get_ids()}


def parse_units(fields: FormData) -> dict[str, int] | None:
    """Map SKU to unit count, or return None if there is no `units-*` field."""
    names = [name for name in fields.get_names() if name.startswith("units-")]
    return {name.removeprefix("units-"): fields.get_integer(name) for name in names} or None


def parse_outcome(form: FormData) -> DeliveryOutcome:
    return DeliveryOutcome(
        form.get_raw("outcome"),
        form.get_raw("paid_by"),
        parse_units(form),
        form.get_raw("reason"),
        form.get_date("day", default=None),
    )
