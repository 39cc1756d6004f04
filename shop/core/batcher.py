"""Batches concurrent requests: items submitted while a batch is in flight form the next batch, with no delay."""

import asyncio
from collections.abc import Awaitable, Callable


class RequestBatcher[ItemT, ResultT]:
    def __init__(self, send: Callable[[list[ItemT]], Awaitable[ResultT]]) -> None:
        """`send` should raise only for an outage, which then fails the pending batch too."""
        self._send = send
        self._pending_items: list[ItemT] = []
        self._latest_task: asyncio.Task[ResultT] | None = None

    def submit(self, item: ItemT) -> Awaitable[ResultT]:
        """Add `item` to the pending batch and return that whole batch's result."""
        if self._latest_task is None or not self._pending_items:
            self._latest_task = asyncio.create_task(self._send_after(self._latest_task))
        self._pending_items.append(item)
        return asyncio.shield(self._latest_task)

    async def _send_after(self, previous_task: asyncio.Task[ResultT] | None) -> ResultT:
        try:
            if previous_task and not previous_task.done():
                await previous_task
        finally:
            batch, self._pending_items = self._pending_items, []
        return await self._send(batch)
