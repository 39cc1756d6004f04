from ipaddress import ip_network

import httpx
import pytest
from litestar import Litestar, Request, post
from structlog.testing import capture_logs

from admin.server.http.forwarding import ForwardingMiddleware
from admin.server.http.headers import add_security_headers
from admin.server.http.request_log import add_request_observers, log_unexpected_error


async def forward_request(peer, trusted, **headers):
    async def app(scope, _receive, _send):
        actual.update(scope, host=dict(scope["headers"])[b"host"].decode())

    actual = {}
    forwarded_headers = [(f"x-forwarded-{name.strip('_')}".encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "client": (peer, 1), "scheme": "http", "headers": [(b"host", b"web"), *forwarded_headers]}
    await ForwardingMiddleware(app, [ip_network(network) for network in trusted])(scope, None, None)
    return actual["client"][0], actual["scheme"], actual["host"], actual.get("untrusted_proxy")


FORWARDED = {"for_": "198.51.100.7", "proto": "https", "host": "shop.example"}


@pytest.mark.parametrize("peer", ["10.0.0.2", "::ffff:10.0.0.2"])
async def test_a_trusted_proxy_sets_the_client_scheme_and_host(peer):
    actual = await forward_request(peer, ["10.0.0.0/24"], **FORWARDED)
    assert actual == ("198.51.100.7", "https", "shop.example", None)


@pytest.mark.parametrize("trusted", [[], ["10.0.0.0/24"]])
async def test_loopback_is_untrusted_by_default_and_the_request_is_marked(trusted):
    assert await forward_request("127.0.0.1", trusted, **FORWARDED) == ("127.0.0.1", "http", "web", "127.0.0.1")


@pytest.mark.parametrize(
    ("chain", "client"),
    [
        ("192.0.2.1, 198.51.100.7", "198.51.100.7"),  # the client supplied the first entry
        ("198.51.100.7, 10.0.0.9", "198.51.100.7"),
        ("198.51.100.7:4711", "198.51.100.7"),
        ("[2001:db8::1]:4711", "2001:db8::1"),
        ("unknown", "10.0.0.2"),
        ("", "10.0.0.2"),
    ],
)
async def test_the_client_is_the_last_address_that_is_not_a_trusted_proxy(chain, client):
    assert (await forward_request("10.0.0.2", ["10.0.0.0/24"], for_=chain))[0] == client


CDN_RANGE, CDN_EDGE, SHOPPER = "203.0.113.0/24", "203.0.113.9", "198.51.100.7"


@pytest.mark.parametrize(
    ("headers", "is_cdn_trusted", "expected"),
    [
        ({"x-forwarded-for": f"{SHOPPER}, {CDN_EDGE}"}, False, (CDN_EDGE, CDN_EDGE)),
        ({"x-forwarded-for": f"{SHOPPER}:4711, {CDN_EDGE}"}, True, (SHOPPER, None)),
        ({"x-forwarded-for": f"{SHOPPER}, {CDN_EDGE}", "cf-connecting-ip": SHOPPER}, True, (SHOPPER, None)),
        ({"x-forwarded-for": CDN_EDGE, "cf-connecting-ip": SHOPPER}, False, (CDN_EDGE, CDN_EDGE)),
        ({"x-forwarded-for": CDN_EDGE, "cf-connecting-ip": SHOPPER}, True, (CDN_EDGE, CDN_EDGE)),
        ({"x-forwarded-for": f"unknown, {SHOPPER}"}, False, (SHOPPER, None)),
        ({"x-forwarded-for": SHOPPER}, False, (SHOPPER, None)),
    ],
)
async def test_a_cdn_that_hides_the_client_is_detected(headers, is_cdn_trusted, expected):
    async def app(scope, _receive, _send):
        actual.extend((scope["client"][0], scope.get("untrusted_proxy")))

    actual = []
    trusted = ["10.0.0.0/24", CDN_RANGE] if is_cdn_trusted else ["10.0.0.0/24"]
    encoded_headers = [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "client": ("10.0.0.2", 1), "headers": encoded_headers}
    await ForwardingMiddleware(app, [ip_network(network) for network in trusted])(scope, None, None)
    assert tuple(actual) == expected


async def test_the_owner_is_warned_when_shoppers_share_an_address(console):
    owner = await console("owner")

    async def get_page(headers):
        return (await owner.get("/admin/settings", headers=headers)).text

    assert f"CDN at {CDN_EDGE}" in await get_page({"x-forwarded-for": f"{SHOPPER}, {CDN_EDGE}"})
    https_page = {"referer": f"https://{owner.base_url.netloc.decode()}/admin"}
    assert "does not send X-Forwarded-For" in await get_page(https_page)
    assert "share one limit" not in await get_page(https_page | {"x-forwarded-for": SHOPPER})
    assert "share one limit" not in await get_page({"referer": "https://web.telegram.org/"})


async def fetch_page_headers(url="http://shop", **page_headers):
    async def serve_page(_scope, _receive, send):
        headers = [(name.replace("_", "-").encode(), value.encode()) for name, value in page_headers.items()]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": b""})

    async with httpx.AsyncClient(transport=httpx.ASGITransport(add_security_headers(serve_page))) as http:
        return (await http.get(url)).headers


async def test_a_page_is_strict_unframed_and_uncached_by_default():
    headers = await fetch_page_headers(content_type="text/html; charset=utf-8")
    assert "default-src 'self'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert (headers["x-frame-options"], headers["cache-control"]) == ("DENY", "no-store")
    assert "strict-transport-security" not in headers


async def test_a_page_keeps_its_own_policy():
    headers = await fetch_page_headers(content_type="text/html", content_security_policy="frame-ancestors 'self'")
    assert headers.get_list("content-security-policy") == ["frame-ancestors 'self'"]
    assert "x-frame-options" not in headers


async def test_https_responses_set_hsts():
    assert "max-age" in (await fetch_page_headers("https://shop"))["strict-transport-security"]


async def test_an_unknown_address_gets_the_headers_and_an_id_too(chat):
    responses = [await chat.http.get("/no/such/page") for _ in range(2)]
    assert [response.status_code for response in responses] == [404, 404]
    assert responses[0].headers["x-content-type-options"] == "nosniff"
    assert responses[0].headers["x-request-id"] != responses[1].headers["x-request-id"]


@pytest.mark.parametrize("path", ["/nowhere", "/admin/nowhere"])
async def test_a_browser_at_an_unknown_address_gets_a_page(chat, path):
    response = await chat.http.get(path, headers={"accept": "text/html", "accept-language": "en"})
    assert response.status_code == 404
    assert "The address is mistyped" in response.text


async def test_there_are_no_metrics_without_a_token(chat):
    assert (await chat.http.get("/metrics")).status_code == 404


async def test_an_incomplete_body_is_not_reported_as_a_server_error():
    @post("/")
    async def read_body(request: Request) -> None:
        await request.body()

    async def receive():
        return {"type": "http.disconnect"}

    async def send(_message):
        pass

    app, records = Litestar([read_body], after_exception=[log_unexpected_error], logging_config=None), []
    scope = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": []}
    with capture_logs() as logs:
        await add_request_observers(app, [records.append])(scope, receive, send)
    assert (logs, records[0].status) == ([], 400)
