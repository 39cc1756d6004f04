"""Statements that insert an event and its subscribers' jobs, atomically with the change that it records."""

from functools import cache

from shop.core import clock
from shop.core.actor import Actor
from shop.db.statements import PREVIOUS_RESULT, Statement

# {handler: prefixes of the event codes that it subscribes to}
SUBSCRIPTIONS = {
    "calls.sync": (
        *("order.placed", "order.confirmed", "order.cancelled", "order.reopened"),
        *("order.delivered", "order.returned", "order.outcome_undone"),
        *("delivery.failed", "delivery.postponed"),
    ),
    "delivery.recall": ("call.declined",),
    "notifications.route": ("order.", "delivery.", "call.no_answer", "call.busy"),
}
# No routing job is created until a gateway is configured, which saves the worker one job per order. This reads
# tables of higher layers, so that the check shares the event's statement and snapshot.
_IS_JOB_NEEDED_SQL = t"""handler <> 'notifications.route'
    OR EXISTS (SELECT FROM settings WHERE key IN ('sms.password', 'telegram.token') AND value <> '""')
    OR EXISTS (SELECT FROM webhooks WHERE disabled_at IS NULL)"""


def build_event_statements(
    code: str, actor: Actor, /, *, order_id: int | None = None, **data: object
) -> list[Statement]:
    """Build the statements for `execute_atomically`. Events are permanent, so `data` must hold no personal data."""
    insert_event = Statement(
        t"""INSERT INTO events (at, code, order_id, actor_kind, actor_id, data)
            VALUES ({clock.get_now()}, {code}, {order_id}, {actor.kind}, {actor.id}, {data})
            RETURNING id, at, code, order_id"""
    )
    if not (handlers := _find_subscribers(code)):
        return [insert_event]
    insert_jobs = Statement(
        t"""INSERT INTO outbox (handler, payload, created_at, due_at)
            SELECT handler, jsonb_build_object('event_id', id, 'code', code, 'order_id', order_id), at, at
            FROM {PREVIOUS_RESULT:sql}, unnest({handlers}::text[]) AS handler WHERE {_IS_JOB_NEEDED_SQL:sql}"""
    )
    return [insert_event, insert_jobs]


@cache
def _find_subscribers(code: str) -> list[str]:
    return [handler for handler, prefixes in SUBSCRIPTIONS.items() if code.startswith(prefixes)]
