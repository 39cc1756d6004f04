"""Runs a one-off command with an `AppContext`, whether or not `naqd serve` is running."""

import asyncio
from collections.abc import Awaitable, Callable

from admin.processes.bootstrap import open_migrated_database
from shop.context import AppContext, open_context
from shop.core.config import Config


def run_with_context[T](config: Config, operation: Callable[[AppContext], Awaitable[T]]) -> T:
    async def run_operation(config: Config) -> T:
        async with open_context(config) as context:
            return await operation(context)

    with open_migrated_database(config) as config:
        return asyncio.run(run_operation(config))
