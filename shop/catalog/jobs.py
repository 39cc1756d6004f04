"""Background jobs of the catalog."""

from shop.catalog.media_fetching import FETCH_BATCH_TIMEOUT, FETCH_MEDIA, fetch_media_batch
from shop.context import AppContext
from shop.events.rows import JobRow
from shop.jobs import ExternalJob, RetryLaterError


async def _run_fetch_job(context: AppContext, _job: JobRow) -> None:
    """Fetch one batch per run, so that a large backlog does not block imports in the same queue."""
    if next_due_at := await fetch_media_batch(context):
        raise RetryLaterError(next_due_at)


JOBS = [ExternalJob(FETCH_MEDIA, _run_fetch_job, "files", FETCH_BATCH_TIMEOUT)]
