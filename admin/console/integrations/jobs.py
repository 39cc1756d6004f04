"""The background jobs page: backlog, failures, retry and discard."""

import asyncio

from litestar.params import FromPath

from admin.console.paging import PAGE_SIZE, decode_cursor, paginate_rows
from admin.console.request import ConsoleRequest
from admin.console.routing import ConsoleResponse, declare_action, declare_page
from admin.console.section import Banner
from shop.catalog.media_fetching import FETCH_MEDIA
from shop.core.disk import find_low_disk
from shop.db.connection import Connection
from shop.events import backlog
from shop.events.schedule import list_failing_periodic_jobs
from shop.i18n import LazyText
from shop.importing.uploads import RUN_UPLOAD_JOB
from shop.inventory.counts import FINISH_COUNTS
from shop.notifications import alerts, cleanup, sms, webhook_deliveries
from shop.notifications.routing import ROUTE_JOB

PATH = "/admin/integrations/jobs"
JOB_LABELS = {
    "calls.sync": LazyText("Updating the call queue"),
    "delivery.recall": LazyText("Recalling a parcel"),
    FETCH_MEDIA: LazyText("Downloading pictures"),
    RUN_UPLOAD_JOB: LazyText("Importing a catalog"),
    FINISH_COUNTS: LazyText("Setting imported stock"),
    "backup.make": LazyText("Making a backup"),
    ROUTE_JOB: LazyText("Preparing notifications"),
    sms.SEND_SMS_JOB: LazyText("Sending an SMS"),
    alerts.SEND_ALERTS_JOB: LazyText("Sending to Telegram"),
    webhook_deliveries.DELIVER_WEBHOOK_JOB: LazyText("Delivering a webhook"),
}


@declare_page("/integrations/jobs", "integrations.manage")
async def list_jobs(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.acquire() as db:
        backlogs = await backlog.summarize_backlog(db)
        failing_jobs = await backlog.list_failing_jobs(db, decode_cursor(request, int), PAGE_SIZE + 1)
        failing_periodic_jobs = await list_failing_periodic_jobs(db)
    return request.render(
        "integrations/jobs.html",
        backlogs=backlogs,
        failing_jobs=paginate_rows(request, failing_jobs, lambda job: job.id),
        failing_periodic_jobs=failing_periodic_jobs,
        job_labels=JOB_LABELS,
        discardable_handlers=cleanup.MESSAGE_JOB_NAMES,
    )


@declare_action("/integrations/jobs/retry", "integrations.manage")
async def retry_jobs(request: ConsoleRequest) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        count = await backlog.retry_jobs(db, request.actor, request.form.get_ids() or None)
    return request.redirect(PATH, LazyText("Queued to be tried again: {count}", count=count))


@declare_action("/integrations/jobs/{job_id:int}/discard", "integrations.manage")
async def discard_job(request: ConsoleRequest, job_id: FromPath[int]) -> ConsoleResponse:
    async with request.context.pool.begin() as db:
        await cleanup.discard_job(db, request.actor, job_id)
    return request.redirect(PATH, LazyText("The message will not be sent."))


async def count_failed_jobs(db: Connection, _request: ConsoleRequest) -> int:
    return await backlog.count_failed_jobs(db)


async def build_disk_banner(_db: Connection, request: ConsoleRequest) -> Banner | None:
    if request.has_permission("integrations.manage") and (
        disk := await asyncio.to_thread(find_low_disk, request.context.config)
    ):
        return Banner(disk.build_warning(), "bad" if disk.is_critical else "warn")
    return None


ROUTES = [list_jobs, retry_jobs, discard_job]
