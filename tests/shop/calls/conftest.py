import pytest

from tests.support.calls import add_operator
from tests.support.factories import add_product


@pytest.fixture
async def operator(context, db):
    """An operator's Actor. Also adds three products."""
    for code in ("watch", "kettle", "lamp"):
        await add_product(context, code, stock=100)
    return await add_operator(db)
