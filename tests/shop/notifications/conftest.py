import pytest

from tests.support.calls import add_operator
from tests.support.factories import add_product, configure_shop
from tests.support.fake_providers import config, eskiz, receiver, run_with_expired_timeout, telegram  # noqa: F401
from tests.support.jobs import run_jobs


@pytest.fixture
async def operator(context, db):
    """An operator. The clock is set to a working morning and the shop's language to English."""
    await configure_shop(context, shop__name="Bozor", shop__language="en")
    await add_product(context, stock=100)
    return await add_operator(db)


@pytest.fixture
def run_jobs_after(context, move_clock):
    """Run the due jobs, advance the clock by `delay`, and run the due jobs again."""

    async def run_jobs_after(delay):
        await run_jobs(context)
        move_clock(delay)
        await run_jobs(context)

    return run_jobs_after
