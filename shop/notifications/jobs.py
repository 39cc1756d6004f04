"""The package's job definitions."""

from datetime import timedelta

from shop.jobs import ExternalJob, JobDefinition, PeriodicJob, TransactionalJob
from shop.notifications import alerts, sms, webhook_deliveries
from shop.notifications.alert_conditions import check_alert_conditions
from shop.notifications.cleanup import prune_notifications
from shop.notifications.credentials import CHECK_INTERVAL, check_credentials, require_credential
from shop.notifications.routing import ROUTE_JOB, route_events

_SEND_TIMEOUT = timedelta(seconds=50)  # three requests: one with an expired token, a login, and the retry


JOBS: list[JobDefinition] = [
    TransactionalJob(ROUTE_JOB, route_events),
    ExternalJob(sms.SEND_SMS_JOB, require_credential("sms.password", sms.run_sms_job), "sms", timeout=_SEND_TIMEOUT),
    ExternalJob(
        alerts.SEND_ALERTS_JOB,
        require_credential("telegram.token", alerts.send_alerts),
        "telegram",
        timeout=_SEND_TIMEOUT,
    ),
    ExternalJob(
        webhook_deliveries.DELIVER_WEBHOOK_JOB,
        webhook_deliveries.run_delivery_job,
        "webhooks",
        max_attempts=webhook_deliveries.MAX_ATTEMPTS,
    ),
    PeriodicJob("notifications.watch", check_alert_conditions, interval=timedelta(minutes=1)),
    PeriodicJob("notifications.check_credentials", check_credentials, interval=CHECK_INTERVAL),
    PeriodicJob("notifications.prune", prune_notifications, interval=timedelta(days=1), offset=timedelta(hours=4)),
]
