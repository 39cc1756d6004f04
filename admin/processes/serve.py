"""`naqd serve`: binds the port, migrates the database, and supervises the web and worker processes."""

import asyncio
import gc
import os
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from admin.embedded import start_servers
from admin.processes.bootstrap import validate_server_urls
from admin.processes.sockets import get_listener_url, lock_data_directory, open_listener
from admin.processes.supervisor import ProcessTarget, Supervisor, create_helper_executor
from admin.server.logs import configure_logging
from migrations.apply import migrate_database
from shop.context import AppContext, open_context
from shop.core.config import Config

BannerBuilder = Callable[[AppContext], Awaitable[str]]


def run_server(
    config: Config, *, host: str, port: int, processes: int, with_worker: bool, build_banner: BannerBuilder
) -> None:
    """`build_banner` runs on the migrated database. Its result is printed once every process is ready."""
    gc.disable()  # imports create no garbage, and collections would take a fifth of the start-up time
    configure_logging(config.log_level)
    config = validate_server_urls(config, check_valkey=True)
    with ExitStack() as stack:
        if not config.database_url:  # any number of servers may share an external database
            stack.enter_context(lock_data_directory(config.data_dir))
        listener = stack.enter_context(open_listener(host, port))
        config = config.model_copy(update={"public_url": config.public_url or get_listener_url(listener)})
        servers = stack.enter_context(start_servers(config))
        config = servers.config
        if config.metrics_token:
            stack.enter_context(_enable_multiprocess_metrics())
        with create_helper_executor() as executor:
            banner_future = executor.submit(_migrate_and_build_banner, config, build_banner)
            # Slow to import and build, so done after validation and concurrently with the migration.
            from admin.processes.web import run_web_process
            from admin.processes.worker import run_worker_process
            from admin.server.app import create_app

            app = create_app(config)
            banner = banner_future.result()

        targets: dict[str, ProcessTarget] = {
            f"web-{index + 1}": partial(run_web_process, app, listener) for index in range(processes)
        }
        if with_worker:
            targets["worker"] = partial(run_worker_process, config)
        gc.freeze()  # stops the collector from writing to the copy-on-write pages that the children share
        gc.enable()
        Supervisor(targets).run(on_ready=lambda: print(banner, flush=True), on_poll=servers.restart_dead_watchdogs)


def _migrate_and_build_banner(config: Config, build_banner: BannerBuilder) -> str:
    async def render_banner() -> str:
        async with open_context(config) as context:
            return await build_banner(context)

    migrate_database(config.database_url)
    gc.enable()
    return asyncio.run(render_banner())


@contextmanager
def _enable_multiprocess_metrics() -> Iterator[None]:
    """Set PROMETHEUS_MULTIPROC_DIR. prometheus_client reads it on first import."""
    with tempfile.TemporaryDirectory(prefix="naqd-metrics-") as directory:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = directory
        yield
