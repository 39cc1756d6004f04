"""Keyset pagination over a bitmap of product ids.

A cursor encodes the sort key of a page's last product, not an offset. It is therefore valid in every
process, and a product that is added or removed between two requests does not shift the others. The exception is
a change that alters which ranking signals a query has, since a relevance key has one bit per signal.
"""

import re
from array import array
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText
from shop.search.schemas import Sort

SortKey = tuple[int, int]  # (rank, product id)
_CURSOR = re.compile(r"([a-z_]+)\.(-?[0-9]{1,19})\.([0-9]{1,9})")
MAX_SIGNAL_COUNT = 60


def encode_cursor(sort: Sort, sort_key: SortKey) -> str:
    return f"{sort}.{sort_key[0]}.{sort_key[1]}"


def decode_cursor(sort: Sort, cursor: str | None) -> SortKey | None:
    if cursor is None:
        return None
    match = _CURSOR.fullmatch(cursor.strip())
    if not match or match[1] != sort:
        raise InvalidArgumentError(LazyText("This cursor is not from this search. Search again without it."), "cursor")
    return int(match[2]), int(match[3])


def paginate_by_signals(ids: BitMap, signals: list[BitMap], after: SortKey | None, limit: int) -> list[SortKey]:
    page: list[SortKey] = []
    for rank, group in _iter_rank_groups(ids, signals[:MAX_SIGNAL_COUNT], after[0] if after else 0):
        remaining = group.iter_equal_or_larger(after[1] + 1) if after and rank == after[0] else iter(group)
        page += [(rank, product_id) for product_id in islice(remaining, limit - len(page))]
        if len(page) == limit:
            break
    return page


def _iter_rank_groups(ids: BitMap, signals: list[BitMap], min_rank: int) -> Iterator[tuple[int, BitMap]]:
    """Lazily partition by each signal in turn. A group's rank has one bit set for each signal that it lacks."""
    stack: list[tuple[BitMap, BitMap | None, int, int]] = [(ids, None, 0, 0)]
    while stack:
        group, excluded, start, rank = stack.pop()
        if excluded is not None:
            group = group - excluded
        size = len(group)
        for depth in range(start, len(signals)):
            bit = 1 << (len(signals) - depth - 1)
            match_count = group.intersection_cardinality(signals[depth])
            if not match_count:
                rank |= bit
            elif match_count < size:
                stack.append((group, signals[depth], depth + 1, rank | bit))
                group, size = group & signals[depth], match_count
        if rank >= min_rank:
            yield rank, group


def paginate_by_price(
    product_ids: BitMap, prices: NDArray[np.int64], after: SortKey | None, limit: int, *, descending: bool
) -> list[SortKey]:
    ids = to_id_array(product_ids)
    ranks = -prices[ids] if descending else prices[ids]
    if after:
        is_after = (ranks > after[0]) | ((ranks == after[0]) & (ids > after[1]))
        ids, ranks = ids[is_after], ranks[is_after]
    if len(ids) > limit:
        is_candidate = ranks <= np.partition(ranks, limit)[limit]
        ids, ranks = ids[is_candidate], ranks[is_candidate]
    order = np.argsort(ranks, kind="stable")[:limit]
    return list(zip(ranks[order].tolist(), ids[order].tolist(), strict=True))


def paginate_by_recency(product_ids: BitMap, after: SortKey | None, limit: int) -> list[SortKey]:
    end = product_ids.rank(max(after[1] - 1, 0)) if after else len(product_ids)
    return [(0, product_ids[position]) for position in range(end - 1, max(end - limit, 0) - 1, -1)]


def to_id_array(product_ids: BitMap) -> NDArray[np.uint32]:
    return np.frombuffer(product_ids.to_array(), dtype=np.uint32)


def to_bitmap(ids: NDArray[np.uint32]) -> BitMap:
    return BitMap(array("I", ids.tobytes()), optimize=False)
