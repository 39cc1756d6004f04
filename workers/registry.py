"""Every job that the worker runs."""

from shop.calls import jobs as call_jobs
from shop.catalog import jobs as catalog_jobs
from shop.delivery import jobs as delivery_jobs
from shop.importing import jobs as import_jobs
from shop.inventory import jobs as inventory_jobs
from shop.jobs import ExternalJob, JobDefinition, PeriodicJob, TransactionalJob
from shop.notifications import jobs as notification_jobs
from shop.ops import jobs as ops_jobs
from shop.order_queries import order_expiry
from shop.orders import jobs as order_jobs
from shop.reports import jobs as report_jobs
from shop.search import jobs as search_jobs

_JOBS: list[JobDefinition] = [
    *call_jobs.JOBS,
    *catalog_jobs.JOBS,
    *delivery_jobs.JOBS,
    *import_jobs.JOBS,
    *inventory_jobs.JOBS,
    *notification_jobs.JOBS,
    *ops_jobs.JOBS,
    *order_expiry.JOBS,
    *order_jobs.JOBS,
    *report_jobs.JOBS,
    *search_jobs.JOBS,
]

TRANSACTIONAL_JOBS = {job.name: job for job in _JOBS if isinstance(job, TransactionalJob)}
EXTERNAL_JOBS = {job.name: job for job in _JOBS if isinstance(job, ExternalJob)}
PERIODIC_JOBS = {job.name: job for job in _JOBS if isinstance(job, PeriodicJob)}
