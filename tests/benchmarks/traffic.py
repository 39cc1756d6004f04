"""Generates the queries and product codes that the load generator requests."""

import random
import re
from itertools import accumulate

POPULAR_QUERY_COUNT = 10_000
TYPO_SHARE = 0.1


class Traffic:
    """Request lists: `distinct` iterates over all items, and `skewed` samples a Zipf distribution."""

    def __init__(self, products, seed=7):
        self._rng = random.Random(seed)
        queries = (self._generate_query(self._rng.choice(products)) for _ in range(150_000))
        self._lists = {
            "queries": list(dict.fromkeys(queries)),
            "products": self._rng.sample([product.sku for product in products], len(products)),
        }
        self.next_phone = 998_900_000_000
        self._offsets = dict.fromkeys(self._lists, 0)

    def build_lists(self, kind, length=60_000):
        if kind == "distinct":
            offsets = {name: self._offsets[name] % len(items) for name, items in self._lists.items()}
            return {name: items[offsets[name] :] + items[: offsets[name]] for name, items in self._lists.items()}
        if kind == "one product":
            return {name: items[:1] for name, items in self._lists.items()}
        pools = self._lists | {"queries": self._lists["queries"][:POPULAR_QUERY_COUNT]}
        return {name: self._sample_zipf(items, length) for name, items in pools.items()}

    def record_usage(self, used, orders):
        self.next_phone += orders + 1  # `firstPhone` also identifies the round, so it must always advance
        for name, count in used.items():
            self._offsets[name] += count

    def _sample_zipf(self, items, length):
        weights = list(accumulate(1 / rank for rank in range(1, len(items) + 1)))
        return self._rng.choices(items, cum_weights=weights, k=length)

    def _generate_query(self, product):
        """One to three neighbouring words of a product's name, so that full-text search finds it too."""
        words = re.findall(r"\S+", product.name.split(",")[0].lower())
        length = min(len(words), self._rng.choices((1, 2, 3), weights=(4, 4, 2))[0])
        start = self._rng.randint(0, len(words) - length)
        query = " ".join(words[start : start + length])
        if self._rng.random() < TYPO_SHARE and len(query) > 4:
            typo_index = self._rng.randrange(1, len(query))
            query = query[:typo_index] + query[typo_index + 1 :]
        return query
