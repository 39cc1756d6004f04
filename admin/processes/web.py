"""The main function of a web process."""

import gc
import socket
from collections.abc import Callable

import uvicorn
from litestar import Litestar

from admin.server.http.connection_limit import raise_file_limit
from admin.server.http.protocol import BoundedHttpProtocol

DRAIN_TIMEOUT_SECONDS = 5
# Longer than a proxy's idle timeout (Caddy: two minutes), or the proxy could reuse a just-closed connection.
KEEP_ALIVE_SECONDS = 130
# Reference counting frees request objects, and with the default thresholds cycle detection takes 8% of the CPU time.
# Cached objects are scanned in small increments, because a collection blocks every request.
GC_THRESHOLDS = (5000, 1, 100)


def run_web_process(app: Litestar, listener: socket.socket, report_ready: Callable[[], None]) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            report_ready()

    options = uvicorn.Config(
        app,
        loop="uvloop",
        http=BoundedHttpProtocol,
        ws="none",
        lifespan="on",
        proxy_headers=False,  # uvicorn would trust loopback; ForwardingMiddleware applies NAQD_TRUSTED_PROXIES
        server_header=False,
        log_config=None,
        access_log=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_TIMEOUT_SECONDS,
    )
    raise_file_limit()
    gc.set_threshold(*GC_THRESHOLDS)
    Server(options).run([listener])
