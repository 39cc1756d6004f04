"""Stores checkouts, and signs and verifies their ids and confirmation tokens."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from string.templatelib import Template
from typing import Any, Literal

import msgspec

from shop.core import clock
from shop.core.errors import ConcurrentUpdateError
from shop.core.signing import Signer
from shop.db.connection import Connection, Row
from shop.db.group_commit import GroupCommit
from shop.db.statements import Statement, build_insert
from shop.orders.clients import get_daily_ai_quota
from shop.orders.models import Quote
from shop.orders.rules import build_daily_quota_error
from shop.settings.model import Settings

CHECKOUT_TTL = timedelta(minutes=30)
RETENTION_AFTER_EXPIRY = timedelta(hours=2)
MAX_OPEN_CHECKOUTS = 100_000  # bounds the table's size under abusive traffic

# Only the in-chat app receives an "app" token. The model sees a "link" token, which works only in a browser.
type ConfirmationTokenKind = Literal["app", "link"]


@dataclass(frozen=True, slots=True)
class OpenCheckout:
    id: str
    revision: int  # a token confirms only the revision that it was signed for
    last_edit_revision: int  # the last revision that changed more than prices; older links no longer open
    quote: Quote
    expires_at: datetime

    @property
    def is_expired(self) -> bool:
        return clock.get_now() >= self.expires_at

    def sign_token(self, signer: Signer, kind: ConfirmationTokenKind) -> str:
        return signer.sign(f"checkout {kind}", f"{self.id}.{self.revision}")

    def build_confirm_path(self, signer: Signer) -> str:
        return f"/confirm/{self.sign_token(signer, 'link')}"


@dataclass(frozen=True, slots=True)
class CompletedCheckout:
    id: str
    order_id: int


type Checkout = OpenCheckout | CompletedCheckout


class _CheckoutRow(Row):
    revision: int
    edited_in: int
    quote: dict[str, Any] | None
    expires_at: datetime
    order_id: int | None


async def find_checkout(db: Connection, checkout_id: str) -> Checkout | None:
    row = await db.fetch_optional(
        _CheckoutRow,
        t"SELECT revision, edited_in, summary AS quote, expires_at, order_id FROM checkouts WHERE id = {checkout_id}",
    )
    if row is None:
        return None
    if row.order_id:
        return CompletedCheckout(checkout_id, row.order_id)
    return OpenCheckout(checkout_id, row.revision, row.edited_in, msgspec.convert(row.quote, Quote), row.expires_at)


def sign_checkout_id(signer: Signer, checkout: Checkout) -> str:
    """The MCP tools' `checkout_id`. It can read the full phone and edit the order, so a link must not reveal it."""
    return signer.sign("checkout id", checkout.id)


async def find_checkout_by_signed_id(db: Connection, signer: Signer, signed_id: str) -> Checkout | None:
    checkout_id = signer.verify("checkout id", signed_id)
    return await find_checkout(db, checkout_id) if checkout_id else None


async def find_checkout_by_token(
    db: Connection, signer: Signer, kind: ConfirmationTokenKind, token: str
) -> tuple[Checkout | None, int]:
    """Return the checkout, and the revision that `token` was signed for."""
    payload = signer.verify(f"checkout {kind}", token)
    if payload is None:
        return None, 0
    checkout_id, revision = payload.split(".")
    return await find_checkout(db, checkout_id), int(revision)


async def find_checkout_order_id(db: Connection, checkout_id: str) -> int | None:
    return await db.fetch_optional_value(int, t"SELECT order_id FROM checkouts WHERE id = {checkout_id}")


async def create_checkout(db: Connection | GroupCommit, settings: Settings, quote: Quote) -> OpenCheckout:
    """Fails if the daily AI quota is exhausted, so that no shopper reviews an order that cannot be placed."""
    checkout = OpenCheckout(secrets.token_hex(12), 1, 1, quote, clock.get_now() + CHECKOUT_TTL)
    daily_quota = get_daily_ai_quota(settings.limits, clock.get_today())
    await db.execute_atomically(
        *([] if quote.test else [daily_quota.build_capacity_guard(build_daily_quota_error())]),
        build_insert(
            "checkouts", id=checkout.id, revision=1, edited_in=1, summary=quote, expires_at=checkout.expires_at
        ),
    )
    return checkout


async def revise_checkout(db: Connection, checkout: OpenCheckout, quote: Quote) -> OpenCheckout:
    """Store `quote`. An edit, a new price or a renewal increments the revision, which invalidates earlier tokens."""
    is_edited = checkout.is_expired or not quote.has_same_request(checkout.quote)
    revision, expires_at = checkout.revision, checkout.expires_at
    if is_edited or not quote.has_same_prices(checkout.quote):
        revision, expires_at = revision + 1, clock.get_now() + CHECKOUT_TTL
    last_edit_revision = revision if is_edited else checkout.last_edit_revision
    revised = OpenCheckout(checkout.id, revision, last_edit_revision, quote, expires_at)
    if revised != checkout:
        assignments = (
            t"revision = {revision}, edited_in = {last_edit_revision}, summary = {quote}, expires_at = {expires_at}"
        )
        await db.execute_atomically(_build_guarded_update(checkout, assignments, ConcurrentUpdateError()))
    return revised


def build_checkout_completion_guard(checkout: OpenCheckout, order_id: int, error: Exception) -> Statement:
    return _build_guarded_update(checkout, t"order_id = {order_id}, summary = NULL", error)


def _build_guarded_update(checkout: OpenCheckout, assignments: Template, error: Exception) -> Statement:
    """Fails with `error` if `checkout` has been revised or completed since it was read."""
    return Statement(
        t"""UPDATE checkouts SET {assignments:sql}
            WHERE id = {checkout.id} AND revision = {checkout.revision} AND order_id IS NULL""",
        error,
    )


async def purge_expired_checkouts(db: Connection) -> None:
    cutoff = clock.get_now() - RETENTION_AFTER_EXPIRY
    await db.execute(
        t"""DELETE FROM checkouts WHERE order_id IS NULL AND expires_at <= greatest({cutoff}, (
                SELECT expires_at FROM checkouts WHERE order_id IS NULL
                ORDER BY expires_at DESC OFFSET {MAX_OPEN_CHECKOUTS} LIMIT 1))"""
    )
