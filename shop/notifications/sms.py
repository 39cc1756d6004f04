"""SMS to shoppers: at most one of each kind per order, and only while the order's state still matches it."""

from dataclasses import dataclass
from datetime import timedelta

from shop.calls.undo import UNDO_WINDOW
from shop.context import AppContext
from shop.core import clock
from shop.core.errors import DomainError, InvalidArgumentError
from shop.core.phones import parse_mobile
from shop.db.connection import Connection, Row, Transaction
from shop.db.locks import acquire_advisory_lock
from shop.db.statements import build_update
from shop.events.outbox import build_job_statement
from shop.events.rows import JobRow
from shop.events.schedule import claim_scheduled_run
from shop.gateways import eskiz
from shop.gateways.errors import GatewayError, GatewayOutcomeUnknownError, GatewayRateLimitedError, GatewayRejectedError
from shop.gateways.sms_segments import count_segments
from shop.i18n import Language, LazyText
from shop.jobs import JobFailedError, RetryLaterError
from shop.notifications import alerts
from shop.notifications.rows import SmsMessageRow
from shop.notifications.sms_log import (
    BLOCKED_STATES,
    PENDING_STATES,
    build_report_url,
    clear_template_rejection,
    describe_account_fault,
    get_daily_sms_quota,
    record_delivery_report,
    record_template_rejection,
    update_message_state,
)
from shop.notifications.sms_templates import get_sms_template, preview_sms, render_sms
from shop.settings.gateways import SmsKind, SmsSettings
from shop.settings.model import Settings

SEND_SMS_JOB = "sms.send"
SEND_DELAY = UNDO_WINDOW + timedelta(seconds=10)  # an undo that began in time may still be committing
MESSAGE_TTL = timedelta(hours=24)
# Eskiz has no idempotency key. After a timeout, the job waits this long for a delivery report and then searches
# the history, before it sends once more.
REPORT_TIMEOUT = timedelta(minutes=5)
MAX_UNANSWERED_ATTEMPTS = 2
# After this many failed attempts, a failing history look-up no longer delays the message.
MAX_HISTORY_ATTEMPTS = 4
ACCOUNT_RETRY_INTERVAL = timedelta(minutes=5)
ACCOUNT_ALERT_INTERVAL = timedelta(hours=6)


@dataclass(frozen=True, slots=True)
class SmsTrigger:
    kind: SmsKind
    required_status: str
    cancelling_codes: tuple[str, ...]  # a later event with one of these codes cancels the SMS


class _SmsOrder(Row):
    id: int
    phone: str
    language: Language
    total_to_pay: int


_UNREACHED_TRIGGER = SmsTrigger("unreached", "received", ("call.undone", "call.callback", "order.reopened"))
TRIGGERS = {
    "call.no_answer": _UNREACHED_TRIGGER,
    "call.busy": _UNREACHED_TRIGGER,
    "order.confirmed": SmsTrigger("confirmed", "confirmed", ("order.reopened",)),
    "order.dispatched": SmsTrigger(
        "on_its_way", "with_courier", ("delivery.failed", "delivery.postponed", "call.declined")
    ),
}


async def schedule_messages(db: Transaction, sms: SmsSettings, jobs: list[JobRow]) -> None:
    for job in jobs:
        if (trigger := TRIGGERS.get(job.payload["code"])) and trigger.kind in sms.kinds:
            await db.execute_atomically(
                build_job_statement(SEND_SMS_JOB, due_at=job.created_at + SEND_DELAY, **job.payload)
            )


async def run_sms_job(context: AppContext, job: JobRow) -> None:
    settings, trigger, now = context.settings, TRIGGERS[job.payload["code"]], clock.get_now()
    if (next_sending_time := settings.sms.get_next_sending_time(now)) > now:
        raise RetryLaterError(next_sending_time)
    async with context.pool.begin() as db:
        await acquire_advisory_lock(db, "sms")
        order = await _find_eligible_order(db, settings, job, trigger)
        message = await db.fetch_optional(
            SmsMessageRow,
            t"SELECT * FROM sms_messages WHERE order_id = {job.payload['order_id']} AND kind = {trigger.kind}",
        )
        if message and (message.event_id != job.payload["event_id"] or message.state not in PENDING_STATES):
            return
        if order is None:
            await drop_message(db, job)
            return
        template = get_sms_template(settings, trigger.kind, order.language)
        text = render_sms(settings, template, order.id, order.total_to_pay)
        may_be_sent = message is not None and message.state == "sending"
        if message and message.state in BLOCKED_STATES:
            # Committed before the request, so that the attempt after a crash checks the history.
            await db.execute_atomically(build_update("sms_messages", message.id, state="sending"))
        message = message or await _create_message(
            db, settings.sms, trigger.kind, text, order.id, job.payload["event_id"]
        )
    if message and not (may_be_sent and await _reconcile_with_history(context, job, message, order.phone)):
        await _run_send_attempt(context, message, order.phone, text, template)


async def drop_message(db: Connection, job: JobRow) -> None:
    """Finalize the message that an earlier attempt of `job` logged, if there is one."""
    order_id, event_id = job.payload["order_id"], job.payload["event_id"]
    if message := await db.fetch_optional(
        SmsMessageRow, t"SELECT * FROM sms_messages WHERE order_id = {order_id} AND event_id = {event_id}"
    ):
        reason = message.reason if message.state in BLOCKED_STATES else ""
        await update_message_state(db, message.id, "unknown" if message.unanswered else "dropped", reason)


async def send_test_sms(context: AppContext, raw_phone: str) -> None:
    sms = _require_account(context)
    phone = parse_mobile(raw_phone, context.settings.phones.extra_prefixes)
    async with context.pool.begin() as db:
        message = await _create_message(db, sms, "test", eskiz.TEST_TEXT)
    if message is None:
        raise _build_quota_error()
    try:
        await _send_message(context, message, phone, eskiz.TEST_TEXT)
    except GatewayError as error:
        async with context.pool.acquire() as db:
            state = "unknown" if isinstance(error, GatewayOutcomeUnknownError) else "refused"
            await update_message_state(db, message.id, state, error.format_reason(context.settings))
        raise


async def submit_template_for_approval(context: AppContext, kind: SmsKind, language: Language) -> None:
    """Submit a rendered example, from which Eskiz's moderators derive a pattern."""
    template = get_sms_template(context.settings, kind, language)
    await eskiz.submit_template(_require_account(context), preview_sms(context.settings, template).text)
    async with context.pool.acquire() as db:
        await clear_template_rejection(db, template)


def _require_account(context: AppContext) -> SmsSettings:
    if not context.settings.sms.is_enabled:
        raise InvalidArgumentError(LazyText("Save the email and password first."))
    return context.settings.sms


async def _find_eligible_order(
    db: Connection, settings: Settings, job: JobRow, trigger: SmsTrigger
) -> _SmsOrder | None:
    """Return the order of `job` if its SMS should still be sent.

    A staff event is required, since anyone can order with another's phone and an API client can confirm by itself.
    One unanswered call applies to all orders of a phone, so "unreached" is sent once per phone and MESSAGE_TTL.
    The demo shop's phones have the unassigned operator code 00.
    """
    if not (settings.sms.is_enabled and trigger.kind in settings.sms.kinds):
        return None
    order_id, event_id, cutoff = job.payload["order_id"], job.payload["event_id"], clock.get_now() - MESSAGE_TTL
    return await db.fetch_optional(
        _SmsOrder,
        t"""SELECT id, phone, language, total_to_pay FROM orders o
            WHERE id = {order_id} AND status = {trigger.required_status} AND phone <> '' AND phone NOT LIKE '+99800%'
                AND EXISTS (SELECT FROM events WHERE id = {event_id} AND at > {cutoff})
                AND EXISTS (SELECT FROM events WHERE order_id = {order_id} AND actor_kind = 'staff')
                AND NOT EXISTS (SELECT FROM events
                    WHERE order_id = {order_id} AND id > {event_id} AND code = ANY({trigger.cancelling_codes}))
                AND NOT ({trigger.kind} = 'unreached' AND EXISTS (
                    SELECT FROM orders other JOIN sms_messages ON order_id = other.id
                    WHERE other.phone = o.phone AND other.id <> {order_id}
                        AND kind = {trigger.kind} AND at > {cutoff}))""",
    )


async def _create_message(
    db: Transaction, sms: SmsSettings, kind: str, text: str, order_id: int | None = None, event_id: int | None = None
) -> SmsMessageRow | None:
    """Log a message and consume the daily quota. If that is exhausted, log it as over_limit and return None."""
    message = await db.fetch_one(
        SmsMessageRow,
        t"""INSERT INTO sms_messages (at, order_id, event_id, kind, parts, state)
            VALUES ({clock.get_now()}, {order_id}, {event_id}, {kind}, {count_segments(text).count}, 'sending')
            RETURNING *""",
    )
    try:
        async with db.begin() as transaction:
            await transaction.execute_atomically(
                *get_daily_sms_quota(sms).build_consume_statements(_build_quota_error())
            )
    except DomainError:
        await update_message_state(db, message.id, "over_limit")
        return None
    return message


async def _reconcile_with_history(context: AppContext, job: JobRow, message: SmsMessageRow, phone: str) -> bool:
    """Return whether Eskiz already has `message`. Raise to retry the job if the look-up fails."""
    try:
        status = await eskiz.find_status_in_history(
            context.settings.sms, phone, message_id=message.id, since=message.at
        )
    except GatewayRateLimitedError as error:
        raise RetryLaterError(clock.get_now() + error.retry_delay) from None
    except GatewayError as error:
        if isinstance(error, eskiz.AccountError) or job.attempts < MAX_HISTORY_ATTEMPTS:
            raise JobFailedError(error.format_reason(context.settings)) from None
        return False
    if status is None:
        return False
    async with context.pool.acquire() as db:
        await update_message_state(db, message.id, "sent")
        await record_delivery_report(db, message.id, status)
    return True


async def _run_send_attempt(context: AppContext, message: SmsMessageRow, phone: str, text: str, template: str) -> None:
    try:
        await _send_message(context, message, phone, text)
    except GatewayRateLimitedError as error:
        raise RetryLaterError(clock.get_now() + error.retry_delay) from None
    except eskiz.AccountError as error:
        await _record_account_fault(context, message, error)
        raise RetryLaterError(clock.get_now() + ACCOUNT_RETRY_INTERVAL) from None
    except GatewayError as error:
        await _record_failure(context, message, template, error)
    else:
        async with context.pool.acquire() as db:
            await clear_template_rejection(db, template)


async def _record_account_fault(context: AppContext, message: SmsMessageRow, error: eskiz.AccountError) -> None:
    """Mark `message` as blocked and alert staff. `message.state` is the state before this attempt."""
    state = f"awaiting_{error.fault}"
    async with context.pool.begin() as db:
        if message.state == state:  # the timeline already has this event
            await db.execute_atomically(build_update("sms_messages", message.id, state=state))
        else:
            await update_message_state(db, message.id, state, error.format_reason(context.settings))
        if context.settings.telegram.is_alert_enabled("jobs") and await claim_scheduled_run(
            db, f"alert.sms.{error.fault}", unless_since=clock.get_now() - ACCOUNT_ALERT_INTERVAL
        ):
            html = alerts.render_link(context, "/integrations/sms", describe_account_fault(error.fault))
            await alerts.queue_alert(db, html)
            await alerts.ensure_send_job(db)


async def _record_failure(context: AppContext, message: SmsMessageRow, template: str, error: GatewayError) -> None:
    """Record a failed attempt. Raise if the job is to be retried."""
    reason, is_outcome_unknown = error.format_reason(context.settings), isinstance(error, GatewayOutcomeUnknownError)
    unanswered_count = message.unanswered + is_outcome_unknown
    async with context.pool.begin() as db:
        await db.execute_atomically(
            build_update("sms_messages", message.id, unanswered=unanswered_count, reason=reason)
        )
        if isinstance(error, GatewayRejectedError):
            await update_message_state(db, message.id, "refused", reason)
            await record_template_rejection(db, template, reason)
            await db.execute_atomically(get_daily_sms_quota(context.settings.sms).build_refund_statement())
            return
        if unanswered_count >= MAX_UNANSWERED_ATTEMPTS:
            await update_message_state(db, message.id, "unknown", reason)
            return
    raise (RetryLaterError(clock.get_now() + REPORT_TIMEOUT) if is_outcome_unknown else JobFailedError(reason))


async def _send_message(context: AppContext, message: SmsMessageRow, phone: str, text: str) -> None:
    report_url = build_report_url(context, message.id)
    await eskiz.send_sms(context.settings.sms, phone, text, message_id=message.id, report_url=report_url)
    async with context.pool.acquire() as db:
        await update_message_state(db, message.id, "sent")


def _build_quota_error() -> DomainError:
    return DomainError("rate_limited", LazyText("Today's limit of SMS is used up."))
