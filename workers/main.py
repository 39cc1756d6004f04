"""The worker's entry point. Any number of workers can share one database."""

import asyncio
from functools import partial

from shop.context import open_context
from shop.core.config import Config
from shop.core.tasks import run_supervised
from workers import queues, scheduler
from workers.outage_alerts import OutageMonitor
from workers.registry import EXTERNAL_JOBS, PERIODIC_JOBS
from workers.relay import relay_external_jobs, relay_transactional_jobs, run_poll_loop

# Outbox notifications within this interval are relayed as one batch.
_RELAY_DEBOUNCE_SECONDS = 0.03


async def run_worker(config: Config) -> None:
    """Run until cancelled."""
    valkey = queues.connect_valkey(config.redis_url)
    queue_names = {queues.MAIN_QUEUE, *(handler.queue for handler in EXTERNAL_JOBS.values())}
    async with open_context(config, statement_timeout=300) as context:
        context.change_feed.subscribe(
            "outbox", lambda _keys: relay_transactional_jobs(context, valkey), pause=_RELAY_DEBOUNCE_SECONDS
        )
        loops = [
            partial(run_poll_loop, partial(relay_transactional_jobs, context, valkey)),
            partial(run_poll_loop, partial(relay_external_jobs, context, valkey)),
            *(partial(queues.run_queue_worker, context, valkey, name) for name in queue_names),
            *(
                partial(scheduler.run_schedule_loop, context, job)
                for job in [scheduler.HEARTBEAT, *PERIODIC_JOBS.values()]
            ),
        ]
        try:
            async with (
                context.change_feed.run_in_background(),
                run_supervised(*loops, OutageMonitor(context).run_forever),
            ):
                await asyncio.Event().wait()
        finally:
            await valkey.connection_pool.disconnect()
