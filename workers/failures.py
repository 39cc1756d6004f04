"""Logging of a job's failure."""

import logging

from shop.core.errors import AppError
from shop.db.outages import find_outage_cause
from shop.jobs import JobFailedError

log = logging.getLogger(__name__)


def report_failure(job_label: str, error: Exception) -> str:
    """Log `error`, and return the reason to show to the owner."""
    # The text of an unexpected error may quote a phone number or a secret URL.
    is_expected = isinstance(error, JobFailedError | AppError | TimeoutError)
    cause = find_outage_cause(error)
    description = cause.value if cause else type(error).__name__
    log.error("%s failed: %s", job_label, description, exc_info=None if is_expected or cause else error)
    return (is_expected and str(error)) or description
