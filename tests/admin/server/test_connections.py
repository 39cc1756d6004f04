"""Connection timeouts and limits, observed through real sockets. Only the fixtures know the server."""

import asyncio
import socket
import sys
from contextlib import AsyncExitStack, suppress

import pytest

from admin.server.http.protocol import BoundedHttpProtocol
from tests.support.serving import serve_app
from tests.support.waiting import wait_until

TIMEOUT_SECONDS = 0.3
GET = b"GET / HTTP/1.1\r\nhost: shop\r\n\r\n"
POST = b"POST / HTTP/1.1\r\nhost: shop\r\n"
CHUNKED_POST = POST + b"transfer-encoding: chunked\r\n\r\n1\r\na\r\n"
LARGE_BODY_BYTES = 16 * 1024 * 1024  # more than the kernel buffers


class ShortTimeoutProtocol(BoundedHttpProtocol):
    check_interval_seconds = 0.02
    header_timeout_seconds = body_timeout_seconds = send_timeout_seconds = TIMEOUT_SECONDS
    min_body_bytes_per_second = 1000

    def connection_made(self, transport):
        self.timeout_keep_alive = 2 * TIMEOUT_SECONDS
        super().connection_made(transport)


class EchoApp:
    """Responds with the request's header names and the length of its body."""

    def __init__(self):
        self.completed_count = 0

    async def __call__(self, scope, receive, send):
        if scope["path"] == "/slow":
            await asyncio.sleep(3 * TIMEOUT_SECONDS)
        body_bytes, more_body = 0, scope["path"] != "/ignore-body"
        while more_body:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body_bytes, more_body = body_bytes + len(message["body"]), message["more_body"]
        self.completed_count += 1
        body = b"%s %d$" % (b",".join(name for name, _ in scope["headers"]), body_bytes)
        if scope["path"] == "/large":
            body = bytes(LARGE_BODY_BYTES)
        headers = [(b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


@pytest.fixture
async def connect(listener):
    """`await connect(data)` opens a connection, sends `data`, and returns its reader and writer."""

    async def open_connection(data=b""):
        client = socket.socket()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
        client.setblocking(False)
        await asyncio.get_running_loop().sock_connect(client, listener.getsockname())
        reader, writer = await asyncio.open_connection(sock=client)
        stack.callback(lambda: writer.transport.abort())  # a garbage-collected writer would close its socket
        writer.write(data)
        return reader, writer

    async with AsyncExitStack() as stack:
        yield open_connection


@pytest.fixture
async def app(listener):
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 64 * 1024)
    echo_app = EchoApp()
    async with serve_app(echo_app, listener, http=ShortTimeoutProtocol, lifespan="off", timeout_graceful_shutdown=1):
        yield echo_app


async def read_until_closed(reader):
    received = bytearray()
    async with asyncio.timeout(10):
        with suppress(ConnectionError):
            while data := await reader.read(1024 * 1024):
                received += data
    return bytes(received)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", b""),
        (POST, b"HTTP/1.1 408"),
        (POST + b"content-length: 10\r\n\r\nabc", b"HTTP/1.1 408"),
        (CHUNKED_POST + b"0\r\nx-trailer: a", b"HTTP/1.1 408"),
        (GET + POST, b"HTTP/1.1 200"),
        (GET, b"HTTP/1.1 200"),
    ],
    ids=["no-bytes", "headers", "body", "trailers", "pipelined", "keep-alive"],
)
async def test_a_stalled_connection_is_closed(app, connect, data, expected):
    reader, _ = await connect(data)
    assert (await read_until_closed(reader))[:12] == expected


@pytest.mark.parametrize(
    ("prefix", "byte"),
    [
        (POST + b"x-padding: ", b"a"),
        (POST + b"content-length: 100000\r\n\r\n", b"a"),
        (b"POST /ignore-body HTTP/1.1\r\nhost: shop\r\ncontent-length: 100000\r\n\r\n", b"a"),
        (GET, b"\n"),
    ],
    ids=["headers", "body", "unread-body", "blank-lines"],
)
async def test_occasional_bytes_do_not_keep_a_connection_open(app, connect, prefix, byte):
    reader, writer = await connect(prefix)
    read_task = asyncio.create_task(read_until_closed(reader))
    while not read_task.done():
        writer.write(byte)
        await asyncio.wait([read_task], timeout=TIMEOUT_SECONDS / 10)
    assert read_task.exception() is None


async def test_a_slow_upload_that_progresses_outlasts_every_timeout(app, connect):
    reader, writer = await connect(POST + b"content-length: 3000\r\n\r\n")
    for _ in range(30):
        await asyncio.sleep(TIMEOUT_SECONDS / 10)
        writer.write(bytes(100))
    assert (await reader.readuntil(b"$")).endswith(b" 3000$")


@pytest.mark.parametrize("body_bytes", [0, 1024 * 1024])
async def test_a_slow_handler_does_not_count_against_the_client(app, connect, body_bytes):
    head = b"POST /slow HTTP/1.1\r\nhost: shop\r\ncontent-length: %d\r\n\r\n" % body_bytes
    reader, _ = await connect(head + bytes(body_bytes))
    assert (await reader.readuntil(b"$")).endswith(b" %d$" % body_bytes)


async def test_a_client_that_waits_for_100_continue_is_not_timed_out(app, connect):
    head = b"POST /slow HTTP/1.1\r\nhost: shop\r\nexpect: 100-continue\r\ncontent-length: 1\r\n\r\n"
    reader, writer = await connect(head)
    assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 100")
    writer.write(b"a")
    assert (await reader.readuntil(b"$")).endswith(b" 1$")


async def test_a_client_that_never_reads_is_disconnected(app, connect):
    _, writer = await connect(b"GET /large HTTP/1.1\r\nhost: shop\r\nconnection: close\r\n\r\n")

    def is_reset():
        writer.write(b"\n")  # fails once the server has closed its socket
        return writer.is_closing()

    assert await wait_until(is_reset, seconds=10)


async def test_a_slow_download_that_progresses_is_complete(app, connect):
    reader, _ = await connect(b"GET /large HTTP/1.1\r\nhost: shop\r\n\r\n")
    await reader.readuntil(b"\r\n\r\n")
    for _ in range(32):
        assert len(await reader.readexactly(LARGE_BODY_BYTES // 32)) == LARGE_BODY_BYTES // 32
        await asyncio.sleep(TIMEOUT_SECONDS / 10)


async def test_trailers_do_not_become_headers(app, connect):
    reader, _ = await connect(CHUNKED_POST + b"0\r\nx-forwarded-for: 198.51.100.7\r\n\r\n")
    assert (await reader.readuntil(b"$")).endswith(b"\r\n\r\nhost,transfer-encoding 1$")


@pytest.mark.parametrize("padding_bytes", [70_000, 2_000_000])
@pytest.mark.parametrize(
    "template",
    [POST + b"x: %s\r\n\r\n", CHUNKED_POST + b"0\r\nx: %s\r\n\r\n", CHUNKED_POST + b"0;x=%s\r\n\r\n"],
    ids=["header", "trailer", "chunk-extension"],
)
async def test_metadata_over_64_kb_is_rejected(app, connect, template, padding_bytes):
    reader, _ = await connect(template % (b"a" * padding_bytes))
    assert (await read_until_closed(reader))[:12] in (b"HTTP/1.1 400", b"")  # a reset may discard it
    assert app.completed_count == 0


async def test_the_metadata_limit_is_per_request_and_excludes_the_body(app, connect):
    head = POST + b"x: %s\r\ntransfer-encoding: chunked\r\n\r\n" % (b"a" * 60_000)
    reader, _ = await connect(2 * (head + b"1\r\na\r\n" * 20_000 + b"0\r\nx: %s\r\n\r\n" % (b"a" * 60_000)))
    for _ in range(2):
        assert (await reader.readuntil(b"$")).endswith(b" 20000$")


SERVER_SCRIPT = """
import asyncio, resource, socket, sys
from admin.processes.web import run_web_process

async def app(scope, receive, send):
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b"ok", "more_body": scope["path"] == "/stream"})
        await receive(), await receive()
    else:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await asyncio.Event().wait()

resource.setrlimit(resource.RLIMIT_NOFILE, (128, int(sys.argv[2])))
run_web_process(app, socket.socket(fileno=int(sys.argv[1])), lambda: print(flush=True))
"""


@pytest.fixture
async def start_server(listener):
    """Start the production server with a soft limit of 128 open files."""
    processes = []

    async def start_process(hard_file_limit):
        arguments = "-uc", SERVER_SCRIPT, str(listener.fileno()), str(hard_file_limit)
        output = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
        process = await asyncio.create_subprocess_exec(
            sys.executable, *arguments, pass_fds=[listener.fileno()], **output
        )
        processes.append(process)
        assert await process.stdout.readline() == b"\n"
        return process

    yield start_process
    for process in processes:
        process.kill()
        await process.communicate()


async def open_stream(connect):
    reader, _ = await connect(b"GET /stream HTTP/1.1\r\nhost: shop\r\n\r\n")
    return await reader.readline()


async def test_at_the_file_limit_idle_connections_are_evicted_first_and_it_is_logged(start_server, connect):
    process = await start_server(hard_file_limit=128)
    for index in range(200):
        await connect(POST if index % 2 else b"")
    assert await open_stream(connect) == b"HTTP/1.1 200 OK\r\n"
    assert b"connection limit" in await asyncio.wait_for(process.stdout.readline(), 10)

    status_lines = [await open_stream(connect) for _ in range(50)]
    assert status_lines[-1].startswith(b"HTTP/1.1 503")


async def test_the_soft_file_limit_is_raised(start_server, connect):
    await start_server(hard_file_limit=1000)
    assert {await open_stream(connect) for _ in range(200)} == {b"HTTP/1.1 200 OK\r\n"}
