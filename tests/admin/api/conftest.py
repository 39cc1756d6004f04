import pytest

from shop.api_access.keys import create_api_key
from tests.support.factories import add_product
from tests.support.parcels import run_in_transaction
from tests.support.serving import create_http_client


@pytest.fixture
async def api(server, context):
    """An HTTP client whose API key has every scope. The shop has the product `watch`, with a stock of 10."""
    await add_product(context)
    headers = {"authorization": f"Bearer {await run_in_transaction(context, create_api_key, 'Website')}"}
    async with create_http_client(f"{server}/api/v1", headers=headers) as http:
        yield http
