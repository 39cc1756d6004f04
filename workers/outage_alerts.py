"""Telegram alerts about database outages. They bypass the outbox, which is unwritable during one."""

import asyncio
from contextlib import suppress

from shop.context import AppContext
from shop.core.errors import OutageCause
from shop.gateways import telegram
from shop.gateways.errors import GatewayError
from shop.i18n import LazyText
from shop.notifications.alerts import render_text
from shop.ops.readiness import ReadinessProbe

PROBE_INTERVAL_SECONDS = 20
PROBE_TIMEOUT_SECONDS = 10
MIN_CONSECUTIVE_PROBES = 3  # a restart of PostgreSQL raises no alert


class OutageMonitor:
    def __init__(self, context: AppContext) -> None:
        self._context = context
        self._probe = ReadinessProbe()
        self._is_outage_reported = False
        self._changed_probe_count = 0

    async def run_forever(self) -> None:
        while True:
            await asyncio.sleep(PROBE_INTERVAL_SECONDS)
            await self.check_readiness()

    async def check_readiness(self) -> None:
        """Send one alert when an outage starts and one when it ends."""
        cause = await self._probe.find_outage(self._context, PROBE_TIMEOUT_SECONDS)
        has_changed = bool(cause) != self._is_outage_reported
        self._changed_probe_count = self._changed_probe_count + 1 if has_changed else 0
        if self._changed_probe_count >= MIN_CONSECUTIVE_PROBES and self._context.settings.telegram.is_enabled:
            with suppress(GatewayError):  # the next probe retries
                await telegram.send_message(
                    self._context.settings.telegram, render_text(self._context, _build_alert(cause))
                )
                self._is_outage_reported, self._changed_probe_count = bool(cause), 0


def _build_alert(cause: OutageCause | None) -> LazyText:
    if cause is None:
        return LazyText("The shop is taking orders again.")
    if cause in (OutageCause.DISK_FULL, OutageCause.DATABASE_DISK_FULL):
        return LazyText("The shop cannot take orders: the server's disk is full. Free some space.")
    return LazyText("The shop cannot take orders. Tell whoever runs the server: {cause}.", cause=cause.value)
