"""The package's job definitions."""

from datetime import timedelta

from shop.jobs import JobDefinition, PeriodicJob
from shop.ops.backup import nightly
from shop.ops.openai_ranges import refresh_openai_ranges
from shop.ops.retention import anonymize_expired_orders

JOBS: list[JobDefinition] = [
    nightly.BACKUP_JOB,
    PeriodicJob("backup.nightly", nightly.enqueue_backup, interval=timedelta(days=1), offset=timedelta(hours=3)),
    PeriodicJob("ops.retention", anonymize_expired_orders, interval=timedelta(days=1), offset=timedelta(hours=2)),
    PeriodicJob("ai.refresh_openai_ranges", refresh_openai_ranges, interval=timedelta(hours=1)),
]
