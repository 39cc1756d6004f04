"""Imported at startup by each test subprocess, to apply the test's clock offset."""

import os
from datetime import UTC, datetime, timedelta

from shop.core import clock

SHIFT = timedelta(seconds=float(os.environ["TEST_CLOCK_SHIFT"]))

clock.get_now = lambda: clock._frozen_time.get() or datetime.now(UTC) + SHIFT
