import asyncio
import re
import signal
import socket
from contextlib import AsyncExitStack, suppress
from select import select

import httpx
import psutil
import pytest
from structlog.testing import capture_logs

from admin.errors import StartupError
from admin.processes.bootstrap import open_migrated_database, validate_server_urls
from admin.processes.sockets import lock_data_directory, open_listener
from shop.core.config import Config
from tests.crashes.audit import is_on_sale
from tests.support.chat import McpClient, build_order_arguments
from tests.support.databases import clone_database
from tests.support.factories import add_product
from tests.support.processes import run_naqd, start_service
from tests.support.serving import create_http_client
from tests.support.sql import execute_sql
from tests.support.waiting import wait_for_value, wait_until

METRICS_HEADERS = {"authorization": "Bearer scraper"}


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_an_order_is_counted_and_logged_without_personal_data(config, context):
    await add_product(context)
    arguments = ["serve", "--port", 0, "--processes", 2]
    async with (
        start_service(config, *arguments, NAQD_METRICS_TOKEN="scraper", NAQD_TRUSTED_PROXIES="") as serve,
        create_http_client(serve.url, headers={"connection": "close"}) as http,
    ):
        chat = McpClient(http)
        await wait_until(lambda: is_on_sale(chat, "watch"))
        checkout = await chat.call("prepare_order", ip="198.51.100.7", **build_order_arguments(address="Chilonzor 5"))
        page = await http.get(checkout["confirm_url"])
        order = await chat.call(
            "place_order",
            **build_order_arguments(address="Chilonzor 5"),
            confirmation_token=checkout.token,
            customer_confirmed=True,
        )
        await http.get(order["tracking_url"])
        for _ in range(10):
            await chat.call("prepare_order", **build_order_arguments(phone="12"))
        assert (await http.get("/healthz", headers={"cookie": "x" * 20_000})).status_code == 200

        async def has_metric_lines(*lines):
            return set(lines) <= set((await http.get("/metrics", headers=METRICS_HEADERS)).text.splitlines())

        assert (await http.get("/metrics", headers={"authorization": "Bearer guess"})).status_code == 401
        await wait_until(
            lambda: has_metric_lines(
                'naqd_tool_refusals_total{code="invalid_phone",tool="prepare_order"} 10.0',
                'naqd_tool_call_seconds_count{tool="place_order"} 1.0',
                "naqd_worker_running 1.0",
                "naqd_outbox_waiting 0.0",
            )
        )
        children = psutil.Process(serve.process.pid).children()

        assert await serve.stop() == 0
        assert len(children) == 3
        assert not any(map(is_alive, children))
        (line,) = [line for line in serve.log if line.get("request_id") == page.headers["x-request-id"]]
        assert (line["route"], line["status"]) == ("/confirm/{link}", 200)
        assert [line["proxy"] for line in serve.log if line["level"] != "info"] == ["127.0.0.1"]
        links = [url.rpartition("/")[2] for url in (checkout["confirm_url"], order["tracking_url"])]
        for secret in ["Dilnoza", "901234567", "Chilonzor", "198.51.100.7", checkout.token, *links]:
            assert secret not in serve.errors


async def test_concurrently_started_processes_migrate_once_and_exit_with_their_parent(servers, tmp_path):
    async with clone_database(servers, "template0") as url, AsyncExitStack() as stack:
        config = servers.model_copy(update={"data_dir": tmp_path, "database_url": url})
        commands = [start_service(config, "serve", "--port", 0, "--no-worker"), start_service(config, "worker")]
        web, worker = await asyncio.gather(*map(stack.enter_async_context, commands))

        async with create_http_client(web.url) as http:
            await wait_for_value(lambda: http.get("/readyz"), lambda response: response.status_code == 200)
        assert "over 64 KB" in send_unbounded_headers(web.url)
        for command in (web, worker):
            (child,) = psutil.Process(command.process.pid).children()
            await command.stop(signal.SIGKILL)
            await wait_until(lambda child=child: not is_alive(child))


def send_unbounded_headers(url):
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nCookie: ")
        with suppress(ConnectionError):  # the server closes the connection as it responds
            while not select([connection], [], [], 0.05)[0]:
                connection.sendall(b"x" * 16_000)
        return connection.recv(1000).decode()


async def test_a_port_in_use_gets_a_one_line_error(config, listener):
    port = listener.getsockname()[1]
    error = f"Error: Port {port} is already in use; choose another with --port.\n"
    assert await run_naqd(config, "serve", "--port", port) == (1, "", error)


def test_a_non_local_address_gets_a_one_line_error():
    with pytest.raises(StartupError, match=r"Cannot listen on 192\.0\.2\.1, port 8000 \("):
        open_listener("192.0.2.1", 8000)


def test_a_second_server_on_the_same_data_directory_is_rejected(tmp_path):
    with (
        lock_data_directory(tmp_path),
        pytest.raises(StartupError, match="already serving"),
        lock_data_directory(tmp_path),
    ):
        pass


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("postgresql://shop:hunter2@127.0.0.1:{port}/shop", r"at 127\.0\.0\.1:\d+ \(Connection refused\)"),
        ("mysql://shop:hunter2@127.0.0.1:{port}/shop", "must look like postgresql://"),
        ("postgresql://shop:hunter2/x@127.0.0.1:{port}/shop", "percent-encoded"),
        ("postgresql://shop:x@hunter2@127.0.0.1:{port}/shop", "percent-encoded"),
        ("postgresql://shop:hunter2@127.0.0.1:99999/shop", "must look like postgresql://"),
    ],
)
def test_an_unreachable_database_error_omits_the_password(servers, url, reason):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        config = servers.model_copy(update={"database_url": url.format(port=closed_socket.getsockname()[1])})
        with pytest.raises(StartupError, match=reason) as error, open_migrated_database(config):
            pass
    assert "hunter2" not in str(error.value)


async def test_a_database_that_cannot_fold_cyrillic_is_rejected(servers):
    async with clone_database(servers, "template0 LOCALE 'C'") as url:
        exit_code, _, errors = await run_naqd(servers.model_copy(update={"database_url": url}), "migrate")
    assert exit_code == 1
    assert re.fullmatch(r"Error: This database cannot compare Cyrillic text;.*\n", errors)


async def test_a_database_user_without_the_create_privilege_is_rejected(servers, db):
    await execute_sql(db, "CREATE ROLE guest LOGIN")
    async with clone_database(servers, "template0") as url:
        guest_url = url.replace("postgresql://naqd@", "postgresql+asyncpg://guest@")
        exit_code, _, errors = await run_naqd(servers.model_copy(update={"database_url": guest_url}), "migrate")
    assert exit_code == 1
    assert re.fullmatch(r"Error: .*make it the database's owner.\n", errors)


def test_an_unreachable_valkey_is_logged_and_a_malformed_url_is_rejected(servers):
    with socket.socket() as closed_socket, capture_logs() as log:
        closed_socket.bind(("127.0.0.1", 0))
        validate_server_urls(servers, check_valkey=True)
        url = f"valkey://:hunter2@127.0.0.1:{closed_socket.getsockname()[1]}"
        validate_server_urls(servers.model_copy(update={"redis_url": url}), check_valkey=True)
    (warning,) = log
    assert "Connection refused" in warning["event"]
    assert "hunter2" not in warning["event"]
    with pytest.raises(StartupError, match="must look like redis://"):
        validate_server_urls(servers.model_copy(update={"redis_url": "127.0.0.1:6379"}), check_valkey=True)


@pytest.mark.parametrize("arguments", [["serve", "--port", 0], ["worker"]])
async def test_a_malformed_database_url_is_rejected_before_any_embedded_server_starts(arguments, tmp_path):
    config = Config(data_dir=tmp_path, database_url="nonsense", redis_url="")
    exit_code, _, errors = await run_naqd(config, *arguments)
    assert (exit_code, "NAQD_DATABASE_URL must look like" in errors) == (1, True)
    assert list(tmp_path.iterdir()) == []
