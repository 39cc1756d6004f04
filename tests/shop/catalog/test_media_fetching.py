"""Downloads of imported media. Every request goes to this module's own loopback server."""

import asyncio
from datetime import timedelta
from types import SimpleNamespace

import pytest

from shop.catalog.media_fetching import (
    UnfetchedCounts,
    count_unfetched_media,
    list_failed_fetches,
    retry_failed_fetches,
)
from shop.core.errors import InvalidArgumentError
from shop.http import download
from shop.http.download import TransientDownloadError, download_file, is_public_address
from shop.inventory.on_sale import get_product_on_sale
from tests.support.importing import import_text
from tests.support.jobs import run_jobs
from tests.support.pictures import build_picture


@pytest.fixture
async def site():
    site = SimpleNamespace(requested_paths=[], responses={"/a.png": (200, "", build_picture())})

    async def handle_request(reader, writer):
        path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
        site.requested_paths.append(path)
        if path == "/stalled":
            await reader.read()
        else:
            status, headers, body = site.responses.get(path, (404, "", b""))
            writer.write(f"HTTP/1.1 {status} X\r\n{headers}\r\n".encode() + body)
        writer.close()

    async with await asyncio.start_server(handle_request, "127.0.0.1", 0) as server:
        site.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield site


@pytest.fixture
def public_site(site, monkeypatch):
    monkeypatch.setattr(download, "is_public_address", lambda address: address == "127.0.0.1")
    return site


def test_is_public_address_rejects_private_and_embedded_addresses():
    private = "127.0.0.1 10.1.2.3 192.168.0.9 169.254.0.9 100.64.0.9 0.0.0.0 224.0.0.9 ::1 fd00::9 fe80::9"
    embedded_ipv4 = "::ffff:10.1.2.3 64:ff9b::a01:203 2002:a01:203::"
    assert [address for address in f"{private} {embedded_ipv4}".split() if is_public_address(address)] == []
    assert is_public_address("84.54.64.1")
    assert is_public_address("2a05:45c0::1")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
async def test_a_private_address_receives_no_request(site, host):
    with pytest.raises(InvalidArgumentError, match="not a public"):
        await download_file(site.url.replace("127.0.0.1", host) + "/a.png", 1)
    assert site.requested_paths == []


async def test_a_redirect_target_is_validated(site, monkeypatch):
    monkeypatch.setattr(download, "is_public_address", lambda _address: not site.requested_paths)
    site.responses["/moved"] = (302, "Location: /a.png\r\n", b"")
    with pytest.raises(InvalidArgumentError, match="not a public"):
        await download_file(f"{site.url}/moved", 1)
    assert site.requested_paths == ["/moved"]


async def test_size_redirects_and_time_are_bounded(public_site, monkeypatch):
    public_site.responses |= {"/big": (200, "", bytes(2 << 20)), "/loop": (302, "Location: /loop\r\n", b"")}
    with pytest.raises(InvalidArgumentError, match="larger than 1 MB"):
        await download_file(f"{public_site.url}/big", 1)
    with pytest.raises(InvalidArgumentError, match="too many times"):
        await download_file(f"{public_site.url}/loop", 1)
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(TransientDownloadError):
        await download_file(f"{public_site.url}/stalled", 1)


async def test_the_worker_fetches_imported_pictures_and_lists_failures(context, db, public_site, move_clock):
    url = public_site.url
    public_site.responses |= {"/moved": (301, "Location: /a.png\r\n", b""), "/busy": (503, "", b"")}
    csv_text = f"sku,name_uz,price,images\nA,Choy,9000,{url}/moved {url}/gone {url}/busy"
    await import_text(context, csv_text)
    await run_jobs(context)
    assert len((await get_product_on_sale(db, "A")).pictures) == 1
    assert await count_unfetched_media(db) == UnfetchedCounts(1, 1)
    assert "404" in (await list_failed_fetches(db, 0, 10))[0].failure["en"]

    public_site.responses["/busy"] = public_site.responses["/gone"] = (200, "", build_picture("red"))
    move_clock(timedelta(minutes=2))
    await run_jobs(context)
    assert await count_unfetched_media(db) == UnfetchedCounts(0, 1)
    await retry_failed_fetches(db)
    await run_jobs(context)
    assert await count_unfetched_media(db) == UnfetchedCounts(0, 0)
    assert (await import_text(context, csv_text)).updated == 0
