"""Registers the section's routes, navigation entry, banners and event formatters."""

from typing import Any

from admin.console.integrations import jobs, keys, sms, telegram, webhooks
from admin.console.section import EventFormatter, NavEntry, Section
from shop.i18n import LazyText
from shop.notifications.sms_log import STATE_LABELS


def _build_sms_formatter(state: LazyText) -> EventFormatter:
    def format_event(data: dict[str, Any]) -> LazyText:
        return LazyText("SMS “{kind}”: {state}", kind=sms.KIND_LABELS[data["kind"]], state=state)

    return format_event


SECTION = Section(
    routes=[*sms.ROUTES, *telegram.ROUTES, *webhooks.ROUTES, *keys.ROUTES, *jobs.ROUTES],
    nav=[
        NavEntry(
            LazyText("Integrations"), "/admin/integrations", "plug", "integrations.manage", 125, jobs.count_failed_jobs
        )
    ],
    banners=[jobs.build_disk_banner, sms.build_sms_banner, webhooks.build_disabled_webhook_banner],
    events={
        **{f"sms.{state}": _build_sms_formatter(name) for state, name in STATE_LABELS.items()},
        "api_key.created": lambda data: LazyText("Created the API key “{name}”", name=data["name"]),
        "api_key.revoked": lambda data: LazyText("Revoked the API key “{name}”", name=data["name"]),
        "webhook.added": lambda data: LazyText("Added a webhook to {site}", **data),
        "webhook.changed": lambda data: LazyText("Changed the events of the webhook to {site}", **data),
        "webhook.enabled": lambda data: LazyText("Turned on the webhook to {site}", **data),
        "webhook.disabled": lambda data: LazyText("Turned off the webhook to {site}", **data),
        "webhook.secret_replaced": lambda data: LazyText("Replaced the secret of the webhook to {site}", **data),
        "webhook.removed": lambda data: LazyText("Removed the webhook to {site}", **data),
        "jobs.retried": lambda data: LazyText("Queued to be tried again: {count}", **data),
        "jobs.discarded": LazyText("Discarded a message that could not be sent"),
    },
)
