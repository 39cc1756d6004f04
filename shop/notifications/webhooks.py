"""Webhook registrations and their encrypted credentials."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta

from shop.core import clock
from shop.core.actor import Actor
from shop.core.encryption import CredentialCipher
from shop.core.errors import ConcurrentUpdateError, InvalidArgumentError, NotFoundError
from shop.db.connection import Connection, Transaction
from shop.db.statements import Statement, build_update
from shop.events.record import build_event_statements
from shop.gateways.standard_webhooks import generate_webhook_secret, get_url_host, validate_secret
from shop.i18n import LazyText
from shop.notifications.rows import WebhookRow
from shop.settings.webhook_credentials import encrypt_webhook_columns

EVENT_TYPES = (
    *("order.placed", "order.confirmed", "order.cancelled", "order.reopened", "order.edited", "order.merged"),
    *("order.unmerged", "order.dispatched", "order.delivered", "order.returned", "order.outcome_undone"),
    *("order.anonymised", "delivery.moved", "delivery.failed", "delivery.postponed", "delivery.tracking_set"),
    *("delivery.taken_back", "delivery.refunded", "delivery.payment_corrected"),
)
MAX_WEBHOOK_COUNT = 10
SECRET_OVERLAP_PERIOD = timedelta(hours=24)


@dataclass(frozen=True, slots=True)
class WebhookCredentials:
    url: str = field(repr=False)
    signing_secrets: list[str] = field(repr=False)  # the current one first


async def list_webhooks(db: Connection) -> list[WebhookRow]:
    return await db.fetch_all(WebhookRow, t"SELECT * FROM webhooks ORDER BY id")


async def read_webhook(db: Connection, webhook_id: int) -> WebhookRow:
    webhook = await db.fetch_optional(WebhookRow, t"SELECT * FROM webhooks WHERE id = {webhook_id}")
    if webhook is None:
        raise NotFoundError
    return webhook


async def find_auto_disabled_webhook(db: Connection) -> WebhookRow | None:
    """Return the first webhook that was disabled by delivery failures rather than by the owner."""
    return await db.fetch_optional(
        WebhookRow, t"SELECT * FROM webhooks WHERE disabled_at IS NOT NULL AND failing_since IS NOT NULL ORDER BY id"
    )


async def add_webhook(
    db: Transaction, actor: Actor, cipher: CredentialCipher, url: str, types: Collection[str] = EVENT_TYPES
) -> tuple[WebhookRow, str]:
    """Return the webhook and its signing secret."""
    if len(await list_webhooks(db)) >= MAX_WEBHOOK_COUNT:
        raise InvalidArgumentError(
            LazyText("A shop can have at most {count} webhooks.", count=MAX_WEBHOOK_COUNT), "url"
        )
    secret = generate_webhook_secret()
    columns = encrypt_webhook_columns(cipher, url, secret)
    webhook = await db.fetch_one(
        WebhookRow,
        t"""INSERT INTO webhooks (url, encrypted_url, secret, types, secret_at)
            VALUES ({columns["url"]}, {columns["encrypted_url"]}, {columns["secret"]},
                {_validate_event_types(types)}, {clock.get_now()}) RETURNING *""",
    )
    await db.execute_atomically(*_build_webhook_event_statements("webhook.added", actor, webhook))
    return webhook, secret


async def set_event_types(db: Connection, actor: Actor, webhook: WebhookRow, types: Collection[str]) -> None:
    update = build_update("webhooks", webhook.id, types=_validate_event_types(types))
    await db.execute_atomically(update, *_build_webhook_event_statements("webhook.changed", actor, webhook))


async def set_webhook_enabled(db: Connection, actor: Actor, webhook: WebhookRow, *, is_enabled: bool) -> None:
    disabled_at = None if is_enabled else clock.get_now()
    update = build_update("webhooks", webhook.id, disabled_at=disabled_at, failing_since=None, resting_until=None)
    await db.execute_atomically(
        update,
        *_build_webhook_event_statements("webhook.enabled" if is_enabled else "webhook.disabled", actor, webhook),
    )


async def rotate_secret(db: Connection, actor: Actor, cipher: CredentialCipher, webhook: WebhookRow) -> str:
    credentials, secret = require_credentials(cipher, webhook), generate_webhook_secret()
    columns = encrypt_webhook_columns(cipher, credentials.url, secret, credentials.signing_secrets[0])
    update = build_update("webhooks", webhook.id, secret_at=clock.get_now(), **columns)
    await db.execute_atomically(update, *_build_webhook_event_statements("webhook.secret_replaced", actor, webhook))
    return secret


async def replace_credentials(
    db: Transaction, actor: Actor, cipher: CredentialCipher, webhook_id: int, url: str, secret: str
) -> str:
    """Replace credentials that cannot be decrypted. Return the signing secret, generated if `secret` is empty."""
    await db.execute(t"SELECT FROM webhooks WHERE id = {webhook_id} FOR NO KEY UPDATE")
    if decrypt_credentials(cipher, await read_webhook(db, webhook_id)):
        raise ConcurrentUpdateError
    secret = validate_secret(secret) if secret else generate_webhook_secret()
    columns = encrypt_webhook_columns(cipher, url, secret)
    await db.execute_atomically(
        build_update("webhooks", webhook_id, secret_at=clock.get_now(), **columns),
        *build_event_statements("webhook.secret_replaced", actor, site=get_url_host(url)),
    )
    return secret


async def remove_webhook(db: Connection, actor: Actor, webhook: WebhookRow) -> None:
    await db.execute_atomically(
        Statement(t"DELETE FROM outbox WHERE payload @> { ({'webhook_id': webhook.id}) }"),
        Statement(t"DELETE FROM webhooks WHERE id = {webhook.id}"),
        *_build_webhook_event_statements("webhook.removed", actor, webhook),
    )


def decrypt_credentials(cipher: CredentialCipher, webhook: WebhookRow) -> WebhookCredentials | None:
    """Return None if `cipher` has no key for the URL or the secret."""
    url, secret = cipher.decrypt(webhook.encrypted_url), cipher.decrypt(webhook.secret)
    if not (url and secret):
        return None
    is_rotating = clock.get_now() < webhook.secret_at + SECRET_OVERLAP_PERIOD
    old_secret = cipher.decrypt(webhook.old_secret) if is_rotating else None
    return WebhookCredentials(url, [secret, old_secret] if old_secret else [secret])


def require_credentials(cipher: CredentialCipher, webhook: WebhookRow) -> WebhookCredentials:
    if credentials := decrypt_credentials(cipher, webhook):
        return credentials
    raise InvalidArgumentError(LazyText("Enter the webhook's address again first."))


async def find_unreadable_webhooks(db: Connection, cipher: CredentialCipher) -> list[WebhookRow]:
    """Return the enabled webhooks whose credentials `cipher` cannot decrypt."""
    enabled_webhooks = [webhook for webhook in await list_webhooks(db) if not webhook.disabled_at]
    return [webhook for webhook in enabled_webhooks if not decrypt_credentials(cipher, webhook)]


def _validate_event_types(types: Collection[str]) -> list[str]:
    if known_types := [code for code in EVENT_TYPES if code in types]:
        return known_types
    raise InvalidArgumentError(LazyText("Choose at least one event."), "types")


def _build_webhook_event_statements(code: str, actor: Actor, webhook: WebhookRow) -> list[Statement]:
    return build_event_statements(code, actor, site=get_url_host(webhook.url))
