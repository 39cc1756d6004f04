"""Job definitions for running and pruning uploads."""

from datetime import timedelta

from shop.context import AppContext
from shop.events.rows import JobRow
from shop.importing.uploads import RUN_UPLOAD_JOB, mark_upload_failed, prune_uploads, run_upload
from shop.jobs import ExternalJob, JobDefinition, PeriodicJob

_MAX_ATTEMPTS = 2


async def _run_upload_job(context: AppContext, job: JobRow) -> None:
    if job.attempts >= _MAX_ATTEMPTS:  # a terminal state stops the upload page's polling
        await mark_upload_failed(context, job.payload["upload_id"])
    else:
        await run_upload(context, job.payload["upload_id"])


JOBS: list[JobDefinition] = [
    ExternalJob(RUN_UPLOAD_JOB, _run_upload_job, "files", timedelta(minutes=15)),
    PeriodicJob("importing.prune_uploads", prune_uploads, interval=timedelta(hours=1)),
]
