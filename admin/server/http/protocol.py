"""uvicorn's HTTP protocol, with added timeouts, size limits and write coalescing."""

import asyncio
import heapq
from enum import Enum, auto
from http import HTTPStatus
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from admin.server.http.connection_limit import get_max_connections, log_connection_limit

MAX_METADATA_BYTES = 64 * 1024  # consecutive bytes other than body: request line and headers, or trailers
# The parser reports no offsets, so metadata that begins inside a slice is undercounted by at most this much.
_SLICE_BYTES = 4096
_MAX_TRANSFER_PAUSE_SECONDS = 5  # an upload or download that has stalled for longer may be evicted


class _Phase(Enum):
    """The part of a request that the parser expects next."""

    CONNECTED = auto()
    HEADERS = auto()
    BODY = auto()
    COMPLETE = auto()


class BoundedHttpProtocol(HttpToolsProtocol):
    """Bounds how long a client can hold a connection, and how much metadata it can send.

    Each connection has one periodic timer, so a request schedules none. Timeouts count that timer's ticks,
    and only those during which the server was waiting for the client.
    """

    check_interval_seconds: float = 1
    header_timeout_seconds: float = 30  # in total
    body_timeout_seconds: float = 60  # the maximum lag behind `min_body_bytes_per_second`
    min_body_bytes_per_second = 250
    send_timeout_seconds: float = 120  # without progress

    _phase = _Phase.CONNECTED
    _metadata_bytes = 0
    _unsent_bytes = 0  # at the previous check
    _read_wait_seconds: float = 0
    _send_wait_seconds: float = 0

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._coalescing_transport = cast(asyncio.Transport, _CoalescingTransport(transport, self.loop))
        self._connected_at = self.loop.time()
        self._timer = self.loop.call_later(self.check_interval_seconds, self._check_timeouts)
        if len(self.connections) > get_max_connections():
            log_connection_limit()
            if not self._evict_idle_connections():
                self._reject(HTTPStatus.SERVICE_UNAVAILABLE, "The server has too many open connections.")

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        for offset in range(0, len(data), _SLICE_BYTES):
            if self.transport.is_closing():
                return
            data_slice = data[offset : offset + _SLICE_BYTES]
            self._metadata_bytes += len(data_slice)  # the parser's callbacks reset it
            super().data_received(data_slice)
            if self._metadata_bytes >= MAX_METADATA_BYTES:
                message = f"The address and headers, or the trailers, are over {MAX_METADATA_BYTES // 1024} KB."
                self._reject(HTTPStatus.BAD_REQUEST, message)

    def on_message_begin(self) -> None:
        self._phase, self._read_wait_seconds = _Phase.HEADERS, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._phase, self._read_wait_seconds, self._metadata_bytes = _Phase.BODY, 0, 0
        self.cycle.transport = self._coalescing_transport
        self.headers = []  # uvicorn appends trailers to this list, which must no longer be the scope's

    def on_body(self, body: bytes) -> None:
        self._metadata_bytes = 0
        if self._read_wait_seconds:
            credit_seconds = len(body) / self.min_body_bytes_per_second
            self._read_wait_seconds = max(0, self._read_wait_seconds - credit_seconds)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._phase, self._read_wait_seconds, self._metadata_bytes = _Phase.COMPLETE, 0, 0
        super().on_message_complete()

    def resume_writing(self) -> None:
        self._send_wait_seconds = 0  # a streamed response may refill the buffer to the same size
        super().resume_writing()

    def _check_timeouts(self) -> None:
        self._timer = self.loop.call_later(self.check_interval_seconds, self._check_timeouts)
        unsent_bytes = self.transport.get_write_buffer_size()
        is_stalled = 0 < self._unsent_bytes <= unsent_bytes
        self._unsent_bytes = unsent_bytes
        self._send_wait_seconds = self._send_wait_seconds + self.check_interval_seconds if is_stalled else 0
        if self._send_wait_seconds > self.send_timeout_seconds:
            self.transport.abort()  # close() would wait for the buffer to drain
        elif timeout_seconds := self._get_read_timeout():
            self._read_wait_seconds += self.check_interval_seconds
            if self._read_wait_seconds <= timeout_seconds:
                return
            if self._phase in (_Phase.HEADERS, _Phase.BODY):
                self._reject(HTTPStatus.REQUEST_TIMEOUT, "The request was not received in time.")
            else:
                self.transport.close()

    def _get_read_timeout(self) -> float | None:
        """Return the timeout of the current phase, or None unless the server is waiting for input."""
        if self.flow.read_paused:
            return None
        if self._phase is _Phase.BODY:
            return None if self.cycle.waiting_for_100_continue else self.body_timeout_seconds
        if self._has_pending_response():
            return None
        # Any byte, even a blank line, cancels uvicorn's own keep-alive timer.
        return self.timeout_keep_alive if self._phase is _Phase.COMPLETE else self.header_timeout_seconds

    def _has_pending_response(self) -> bool:
        is_handling = self.cycle is not None and not self.cycle.response_complete
        return is_handling or self.transport.get_write_buffer_size() > 0

    def _is_idle(self) -> bool:
        if self._phase is _Phase.BODY or self._has_pending_response():
            return self._get_wait_seconds() > _MAX_TRANSFER_PAUSE_SECONDS
        return True

    def _get_wait_seconds(self) -> float:
        return max(self._read_wait_seconds, self._send_wait_seconds)

    def _evict_idle_connections(self) -> bool:
        """Close the longest-idle connections, in a batch to amortize the scan. Return whether any existed."""
        others = cast(set[BoundedHttpProtocol], self.connections - {self})
        evicted = heapq.nlargest(
            len(others) // 10 + 1,
            (connection for connection in others if connection._is_idle()),
            key=lambda connection: (connection._get_wait_seconds(), -connection._connected_at),
        )
        for connection in evicted:
            connection.transport.abort()
            self.connections.discard(connection)
        return bool(evicted)

    def _reject(self, status: HTTPStatus, message: str) -> None:
        """Close the connection, with an error response unless it would be mistaken for another response."""
        if self._phase is _Phase.BODY:
            can_respond = not (self.cycle.response_started or self.pipeline)
        else:
            can_respond = not self._has_pending_response()
        if can_respond and not self.transport.is_closing():
            headers = f"content-type: text/plain\r\ncontent-length: {len(message)}\r\nconnection: close\r\n"
            self.transport.write(STATUS_LINE[status] + f"{headers}\r\n{message}".encode())
        self.transport.close()


class _CoalescingTransport:
    """Buffers a response head until its body or the next loop iteration. Two writes would wake the client twice."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self._head = b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if not self._head and data[:9] == b"HTTP/1.1 ":
            self._head = data
            self._loop.call_soon(self._flush_head)
        else:
            head, self._head = self._head, b""
            self._transport.write(head + data)

    def close(self) -> None:
        self._flush_head()
        self._transport.close()

    def _flush_head(self) -> None:
        if self._head and not self.is_closing():
            self.write(b"")
