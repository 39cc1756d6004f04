"""Per-phone limits on staff changes, which staff may override with a recorded reason."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from shop.core.actor import Actor
from shop.core.errors import DomainError
from shop.core.text import sanitize_text
from shop.db.statements import Statement
from shop.events.record import build_event_statements
from shop.i18n import JoinedText, Language, LazyText
from shop.orders import rules
from shop.orders.editing.notes import MAX_STAFF_NOTE_LENGTH, build_note_statements
from shop.orders.models import QuoteLine
from shop.orders.preconditions import PhoneHistory
from shop.settings.ordering import Limits


class OverrideReasonRequiredError(DomainError):
    def __init__(self, limit_error: DomainError) -> None:
        message = JoinedText(" ", [limit_error.message, LazyText("To go past this limit, give a reason.")])
        super().__init__(limit_error.code, message, field="past_limit")


def find_exceeded_limit(
    lines: Sequence[QuoteLine],
    previous_lines: Sequence[QuoteLine],
    history: PhoneHistory,
    limits: Limits,
    language: Language,
) -> DomainError | None:
    """Return the error of the first limit that the increase from `previous_lines` to `lines` exceeds."""
    units, previous_units = _count_units_by_product(lines), _count_units_by_product(previous_lines)
    increased_ids = units - previous_units
    added_lines = [line for line in lines if line.product_id not in previous_units]
    if increased_ids and history.is_blocked:
        return DomainError("blocked", LazyText("This phone is on the blocklist."))
    try:
        rules.check_item_limits([line for line in lines if line.product_id in increased_ids], limits, language)
        if added_lines:
            history = replace(history, product_ids=[*history.product_ids, *(units & previous_units)])
            rules.check_phone_history(added_lines, history, limits, language)
    except DomainError as limit_error:
        return limit_error
    return None


def build_limit_override_statements(
    actor: Actor, order_id: int, limit_error: DomainError | None, reason: str
) -> list[Statement]:
    """Record the override of `limit_error`, if any. Raises if `reason` is empty."""
    require_override_reason(limit_error, reason)
    if limit_error is None:
        return []
    event_statements = build_event_statements("order.limit_passed", actor, order_id=order_id, limit=limit_error.code)
    return [*event_statements, *build_note_statements(actor, order_id, reason, "past_limit")]


def require_override_reason(limit_error: DomainError | None, reason: str) -> None:
    if limit_error and not sanitize_text(reason, max_length=MAX_STAFF_NOTE_LENGTH, field="past_limit"):
        raise OverrideReasonRequiredError(limit_error)


def _count_units_by_product(lines: Sequence[QuoteLine]) -> Counter[int]:
    return sum((Counter({line.product_id: line.quantity}) for line in lines), Counter())
