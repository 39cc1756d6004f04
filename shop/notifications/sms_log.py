"""The state of each SMS, delivery reports, and the templates that Eskiz rejected."""

from shop.context import AppContext
from shop.core import clock
from shop.core.actor import SYSTEM
from shop.db.connection import Connection
from shop.db.paging import MAX_BIGINT
from shop.events.record import build_event_statements
from shop.gateways.eskiz import ACCOUNT_FAULT_MESSAGES, IS_DELIVERED_BY_STATUS, AccountFault
from shop.i18n import LANGUAGES, LazyText
from shop.limits.quotas import Quota
from shop.notifications.rows import SmsMessageRow
from shop.notifications.sms_templates import get_sms_template
from shop.settings.gateways import SmsSettings
from shop.settings.model import Settings

STATE_LABELS: dict[str, LazyText] = {
    "sending": LazyText("Being sent"),
    "awaiting_balance": LazyText("Waiting for a top-up"),
    "awaiting_login": LazyText("Waiting for a correct Eskiz password"),
    "sent": LazyText("Accepted by Eskiz"),
    "unknown": LazyText("Perhaps sent"),
    "delivered": LazyText("Reached the phone"),
    "undelivered": LazyText("Did not reach the phone"),
    "refused": LazyText("Refused by Eskiz"),
    "over_limit": LazyText("Past the daily limit"),
    "dropped": LazyText("No longer needed"),
}
# A message in one of these states is known not to have been sent.
BLOCKED_STATES: dict[str, AccountFault] = {"awaiting_balance": "balance", "awaiting_login": "login"}
PENDING_STATES = ("sending", *BLOCKED_STATES)
REPORTS_PATH = "/api/v1/sms-reports/"
_SIGNING_PURPOSE = "sms report"


def get_daily_sms_quota(sms: SmsSettings) -> Quota:
    return Quota.create_daily("sms", sms.per_day, clock.get_today())


def build_report_url(context: AppContext, message_id: int) -> str:
    """Eskiz does not sign its reports, so each message gets its own signed callback URL."""
    return context.build_url(REPORTS_PATH + context.signer.sign(_SIGNING_PURPOSE, str(message_id)))


def verify_report_secret(context: AppContext, secret: str) -> int | None:
    message_id = context.signer.verify(_SIGNING_PURPOSE, secret)
    return int(message_id) if message_id else None


async def record_delivery_report(db: Connection, message_id: int, status: str) -> None:
    """Idempotent: a report may be repeated, or precede the response to the send request."""
    if (is_delivered := IS_DELIVERED_BY_STATUS.get(status.strip().upper())) is not None:
        state = "delivered" if is_delivered else "undelivered"
        await update_message_state(db, message_id, state, from_states=(*PENDING_STATES, "sent", "unknown"))


async def update_message_state(
    db: Connection, message_id: int, state: str, reason: str = "", *, from_states: tuple[str, ...] = PENDING_STATES
) -> None:
    """Set `state` if the message is in one of `from_states`, and record an event on its order."""
    async with db.begin() as transaction:
        message = await transaction.fetch_optional(
            SmsMessageRow,
            t"""UPDATE sms_messages SET state = {state}, reason = {reason}
                WHERE id = {message_id} AND state = ANY({from_states}) RETURNING *""",
        )
        if message and message.order_id:
            await transaction.execute_atomically(
                *build_event_statements(f"sms.{state}", SYSTEM, order_id=message.order_id, kind=message.kind)
            )


async def list_messages(db: Connection, before_id: int | None, limit: int) -> list[SmsMessageRow]:
    return await db.fetch_all(
        SmsMessageRow, t"SELECT * FROM sms_messages WHERE id < {before_id or MAX_BIGINT} ORDER BY id DESC LIMIT {limit}"
    )


async def get_account_fault(db: Connection) -> AccountFault | None:
    """Return the fault that blocks messages. It blocks the newest too, so the scan is limited to those."""
    state = await db.fetch_optional_value(
        str,
        t"""SELECT state FROM (SELECT id, state FROM sms_messages ORDER BY id DESC LIMIT 1000) newest
            WHERE state = ANY({list(BLOCKED_STATES)}) ORDER BY id DESC LIMIT 1""",
    )
    return BLOCKED_STATES[state] if state else None


def describe_account_fault(fault: AccountFault) -> LazyText:
    return LazyText("SMS are waiting. {reason}", reason=ACCOUNT_FAULT_MESSAGES[fault])


async def record_template_rejection(db: Connection, template: str, reason: str) -> None:
    await db.execute(
        t"""INSERT INTO refused_templates (template, reason, at) VALUES ({template}, {reason}, {clock.get_now()})
            ON CONFLICT (template) DO UPDATE SET reason = excluded.reason, at = excluded.at"""
    )


async def clear_template_rejection(db: Connection, template: str) -> None:
    await db.execute(t"DELETE FROM refused_templates WHERE template = {template}")


async def list_active_template_rejections(db: Connection, settings: Settings) -> dict[str, str]:
    """Return {template: Eskiz's reason} for the rejected templates that `settings` still uses."""
    templates = [get_sms_template(settings, kind, language) for kind in settings.sms.kinds for language in LANGUAGES]
    return await db.fetch_dict(
        str, str, t"SELECT template, reason FROM refused_templates WHERE template = ANY({templates})"
    )
