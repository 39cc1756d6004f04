"""The distribution of the time from an order's placement to its first call."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from shop.db.connection import Connection
from shop.order_queries.stages import CALL_TARGET_MINUTES
from shop.reports.metrics import Period, get_metrics_by_dimension

# Bounds above MAX_EXACT_WAIT_MINUTES must be whole hours, because longer waits are stored rounded.
_BUCKET_BOUNDS_MINUTES = (5, CALL_TARGET_MINUTES, 30, 60, 4 * 60, 12 * 60)


@dataclass(frozen=True, slots=True)
class HistogramBucket:
    lower_bound: int | None  # minutes, exclusive
    upper_bound: int | None  # minutes, inclusive
    order_count: int


@dataclass(frozen=True, slots=True)
class CallWaitHistogram:
    order_counts: dict[int, int]  # by wait in minutes, ascending

    def get_percentile(self, percent: int) -> int | None:
        """Return the nearest-rank percentile in minutes, or None if no order was called."""
        total = sum(self.order_counts.values())
        cumulative_counts = zip(self.order_counts, accumulate(self.order_counts.values()), strict=True)
        return next((minutes for minutes, count in cumulative_counts if count * 100 >= total * percent), None)

    @property
    def buckets(self) -> list[HistogramBucket]:
        def count_orders(lower_bound: int | None, upper_bound: int | None) -> int:
            return sum(
                count
                for minutes, count in self.order_counts.items()
                if (lower_bound is None or minutes > lower_bound) and (upper_bound is None or minutes <= upper_bound)
            )

        bound_pairs = pairwise((None, *_BUCKET_BOUNDS_MINUTES, None))
        return [HistogramBucket(*bounds, count_orders(*bounds)) for bounds in bound_pairs]


async def read_call_wait_histogram(db: Connection, period: Period) -> CallWaitHistogram:
    metrics_by_wait = await get_metrics_by_dimension(db, "wait", period)
    return CallWaitHistogram(dict(sorted((int(wait), metrics.placed) for wait, metrics in metrics_by_wait.items())))
