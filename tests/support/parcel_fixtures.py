"""Product and courier fixtures for delivery tests."""

import pytest

from shop.ops.consistency import run_consistency_checks
from tests.support.factories import add_product
from tests.support.parcels import create_courier


@pytest.fixture
async def stocked(context):
    """Ten watches at 100 000 and ten straps at 20 000. Delivery costs 30 000."""
    await add_product(context, "watch")
    await add_product(context, "strap", price=20_000)


@pytest.fixture
async def courier(context, stocked):
    """A courier with a delivery fee of 15 000 and a return fee of 5 000. Teardown runs the consistency checks."""
    yield await create_courier(context, delivery_fee=15_000, return_fee=5_000)
    assert await run_consistency_checks(context.pool) == []
