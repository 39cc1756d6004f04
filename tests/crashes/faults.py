"""A deployment on embedded servers with fsync on, whose components can be killed individually."""

import asyncio
import signal
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import psutil

from admin.embedded import start_embedded_servers
from migrations.apply import migrate_database
from shop.context import open_context
from shop.core.config import Config
from tests.support.processes import start_service
from tests.support.waiting import wait_until

CHILD_PROCESS_NAMES = {"web": "web-1", "worker": "worker"}


class Deployment:
    def __init__(self, config, context, stack):
        self.config = config
        self.context = context
        self._stack = stack

    async def start_serve(self, port=0):
        self.serve = await self._stack.enter_async_context(start_service(self.config, "serve", "--port", port))

    def get_pid(self, component):
        if component in CHILD_PROCESS_NAMES:
            return self.serve.get_pid(CHILD_PROCESS_NAMES[component])
        return int((self.config.data_dir / "servers" / f"{component}.pid").read_text())

    async def kill(self, component):
        """Send SIGKILL to `component` and wait until it has restarted."""
        if component == "serve":
            await self.serve.stop(signal.SIGKILL)
            await self.start_serve(port=self.serve.url.rpartition(":")[2])
            return
        target = self.get_pid(component)
        kill_process_tree(target)
        await wait_until(lambda: self.get_pid(component) != target)

    @asynccontextmanager
    async def simulate_outage(self, server):
        """Kill `server` ("postgres" or "valkey") and suspend its supervisor until the block exits."""
        supervisor = psutil.Process(self.get_pid(server)).parent()
        supervisor.suspend()
        try:
            kill_process_tree(self.get_pid(server))
            yield
        finally:
            supervisor.resume()


def kill_process_tree(pid):
    """Kill `pid` and its children without letting PostgreSQL's backends finish their work."""
    process = psutil.Process(pid)
    process.suspend()
    for target in [*process.children(), process]:
        with suppress(psutil.NoSuchProcess):
            target.kill()


@asynccontextmanager
async def start_deployment(data_dir):
    config = Config(data_dir=data_dir, database_url="", redis_url="", trusted_proxies="127.0.0.1")
    async with AsyncExitStack() as stack:
        server_config = stack.enter_context(start_embedded_servers(config))
        await asyncio.to_thread(migrate_database, server_config.database_url)
        deployment = Deployment(config, await stack.enter_async_context(open_context(server_config)), stack)
        await deployment.start_serve()
        yield deployment
