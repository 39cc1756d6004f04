"""A discrete-event scheduler that interleaves scenarios under a frozen clock, and their shared state."""

import heapq
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count
from random import Random

from shop.core import clock
from shop.db.connection import Transaction
from shop.demo.people import Team
from shop.settings.model import Settings

# A scenario yields the time of its next step, and is resumed with the clock frozen at that time.
type Scenario = AsyncIterator[datetime]


class SimulationScheduler:
    def __init__(self) -> None:
        self._queue: list[tuple[datetime, int, Scenario]] = []
        self._sequence = count()

    def add(self, scenario: Scenario, at: datetime) -> None:
        heapq.heappush(self._queue, (at, next(self._sequence), scenario))

    async def run_until(self, end: datetime) -> None:
        """Steps scheduled after `end` do not run."""
        while self._queue and self._queue[0][0] <= end:
            timestamp, _, scenario = heapq.heappop(self._queue)
            with clock.freeze_time(timestamp):
                if next_time := await anext(scenario, None):
                    self.add(scenario, max(next_time, timestamp))


@dataclass(frozen=True, slots=True)
class Simulation:
    db: Transaction
    settings: Settings
    team: Team
    end: datetime
    rng: Random
    scheduler: SimulationScheduler = field(default_factory=SimulationScheduler)

    def is_sampled(self, probability: float) -> bool:
        return self.rng.random() < probability

    def choose_weighted[T](self, weights: dict[T, int]) -> T:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def sample_working_time(self, min_minutes: float, max_minutes: float) -> datetime:
        """Return a time in calling hours, a random delay after the next calling time."""
        delay = timedelta(minutes=self.rng.triangular(min_minutes, max_minutes, min_minutes))
        call_settings = self.settings.calls
        timestamp = call_settings.get_next_calling_time(clock.get_now()) + delay
        next_calling_time = call_settings.get_next_calling_time(timestamp)
        return (
            timestamp
            if next_calling_time == timestamp
            else next_calling_time + timedelta(minutes=self.rng.uniform(5, 120))
        )
