"""Background jobs of the inventory."""

from datetime import timedelta

from shop.inventory.counts import FINISH_COUNTS, apply_pending_counts
from shop.jobs import ExternalJob

JOBS = [
    ExternalJob(FINISH_COUNTS, lambda context, _job: apply_pending_counts(context.pool), "files", timedelta(minutes=2))
]
