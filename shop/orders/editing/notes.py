"""Staff notes on an order."""

from typing import Literal

from shop.core import clock
from shop.core.actor import Actor
from shop.core.text import sanitize_text
from shop.db.statements import Statement, build_insert

MAX_STAFF_NOTE_LENGTH = 1000


def build_note_statements(
    actor: Actor, order_id: int, text: str, kind: Literal["note", "past_limit"] = "note"
) -> list[Statement]:
    """Returns no statement for an empty `text`. A note does not increment the order's version."""
    text = sanitize_text(text, max_length=MAX_STAFF_NOTE_LENGTH, field=kind, multiline=True)
    staff_id = actor.id if actor.kind == "staff" else None
    note = build_insert("order_notes", order_id=order_id, at=clock.get_now(), staff_id=staff_id, kind=kind, text=text)
    return [note] if text else []
