import asyncio

import pytest

from admin.server.http.protocol import BoundedHttpProtocol
from tests.support.serving import create_http_client, serve_app


@pytest.fixture
def release_body():
    return asyncio.Event()


@pytest.fixture
async def client(listener, release_body):
    async def app(scope, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"11")]})
        if scope["path"] == "/slow":
            await release_body.wait()
        await send({"type": "http.response.body", "body": b"HTTP/1.1 ok"})

    async with (
        serve_app(app, listener, http=BoundedHttpProtocol, lifespan="off"),
        create_http_client(f"http://127.0.0.1:{listener.getsockname()[1]}") as client,
    ):
        yield client


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
async def test_a_response_is_complete_with_or_without_a_body(client, connection):
    headers = {"connection": connection}
    assert (await client.head("/", headers=headers)).headers["content-length"] == "11"
    assert (await client.get("/", headers=headers)).text == "HTTP/1.1 ok"


async def test_a_head_does_not_wait_for_a_slow_body(client, release_body):
    async with client.stream("GET", "/slow") as response:
        release_body.set()
        assert await response.aread() == b"HTTP/1.1 ok"
