"""Saves only the edited inputs, so that a stale form never reverts another user's change.

The form submits, for each input, a fingerprint of the value that it was rendered with.
"""

from collections.abc import Mapping

from admin.console.forms import FormData
from admin.console.request import ConsoleRequest
from admin.console.settings.inputs import Input, compute_fingerprint
from shop.core.errors import DomainError, InvalidArgumentError
from shop.db.connection import Transaction
from shop.i18n import LazyText
from shop.notifications.credentials import clear_worker_key_failure
from shop.settings.credentials import SECRET_KEYS
from shop.settings.updates import change_settings


async def save_edits(db: Transaction, request: ConsoleRequest, inputs: list[Input]) -> bool:
    """`inputs` hold the stored values. Returns whether anything was edited."""
    form = request.form
    edited = [field_input for field_input in inputs if _is_edited(field_input, form)]
    for field_input in edited:
        if form.get_raw(f"was:{field_input.path}") != field_input.fingerprint:
            message = LazyText(
                "Somebody has just changed this to “{value}”. Save again to replace that with yours.",
                value=field_input.text[:80],
            )
            raise DomainError("conflict", message, field=field_input.path)
    changes = {field_input.path: field_input.parse_value(form) for field_input in edited}
    try:
        await _apply_changes(db, request, changes)
    except InvalidArgumentError as error:
        raise _build_field_error(error, edited) from None
    return bool(changes)


def get_form_fingerprint(field_input: Input, form: FormData) -> str:
    """A rejected form keeps its fingerprints, except for the input whose conflict it now reports."""
    error = form.first_error
    is_conflict_reported = error and error.code == "conflict" and error.field == field_input.path
    return (
        field_input.fingerprint
        if is_conflict_reported
        else form.get_raw(f"was:{field_input.path}") or field_input.fingerprint
    )


def _is_edited(field_input: Input, form: FormData) -> bool:
    original_fingerprint = form.get_raw(f"was:{field_input.path}")
    return bool(original_fingerprint) and compute_fingerprint(field_input.get_submitted_text(form)) not in (
        original_fingerprint,
        field_input.fingerprint,
    )


def _build_field_error(error: InvalidArgumentError, edited: list[Input]) -> InvalidArgumentError:
    path, reason = error.message.fields.get("key"), error.message.fields.get("reason")
    if reason is None:  # a text is too long, and the error does not say which
        return InvalidArgumentError(error.message, edited[0].path if len(edited) == 1 else None)
    field_path = next(
        (field_input.path for field_input in edited if f"{path}.".startswith(f"{field_input.path}.")), None
    )
    return InvalidArgumentError(LazyText("Not saved: {reason}.", reason=reason), field_path)


async def save_values(request: ConsoleRequest, changes: Mapping[str, object]) -> None:
    async with request.context.pool.begin() as db:
        await _apply_changes(db, request, changes)
    await request.context.reload_settings()


async def _apply_changes(db: Transaction, request: ConsoleRequest, changes: Mapping[str, object]) -> None:
    await change_settings(db, request.actor, changes, request.context.cipher)
    if SECRET_KEYS & changes.keys():
        await clear_worker_key_failure(db)
