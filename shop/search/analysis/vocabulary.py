"""A term dictionary with prefix and fuzzy lookup, for completion and spelling correction."""

import sys
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

from shop.search.analysis.tokenizer import Word

_MAX_CHARACTER = chr(sys.maxunicode)


class Vocabulary:
    """Buckets words by length and by first or last letters, so that a fuzzy lookup scans only hundreds."""

    def __init__(self) -> None:
        self.words: dict[str, Word] = {}
        self._buckets: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
        self._by_prefix: defaultdict[str, list[str]] = defaultdict(list)  # each list is sorted

    def add(self, word: Word) -> bool:
        """Return whether `word` was added. Numbers, connectives and duplicates are not."""
        if word.is_number or word.connective or word.phonetic in self.words:
            return False
        self.words[word.phonetic] = word
        for bucket in _list_bucket_keys(word.phonetic):
            self._buckets[bucket].append(word.phonetic)
        insort(self._by_prefix[word.phonetic[:2]], word.phonetic)
        return True

    def remove(self, key: str) -> Word | None:
        if word := self.words.pop(key, None):
            self._by_prefix[key[:2]].remove(key)
            for bucket in _list_bucket_keys(key):
                self._buckets[bucket].remove(key)
        return word

    def find_by_prefix(self, prefix: str) -> list[Word]:
        """Return the words whose phonetic key starts with `prefix`, the shortest first."""
        bucket = self._by_prefix.get(prefix[:2], [])
        keys = bucket[bisect_left(bucket, prefix) : bisect_left(bucket, prefix + _MAX_CHARACTER)]
        return [self.words[key] for key in sorted(keys, key=len)]

    def find_within_distance(self, key: str, max_edits: int) -> Iterator[tuple[int, Word]]:
        """Yield (distance, word) within `max_edits` of `key`, or within one edit if the first letter differs."""
        for affix, cutoff in ((key[0], max_edits), ("-" + key[-2:], 1)):
            for length in range(max(1, len(key) - cutoff), len(key) + cutoff + 1):
                if bucket := self._buckets.get((affix, length)):
                    hits = process.extract(key, bucket, scorer=OSA.distance, score_cutoff=cutoff, limit=None)
                    yield from ((int(distance), self.words[other]) for other, distance, _ in hits)


def _list_bucket_keys(key: str) -> list[tuple[str, int]]:
    return [(key[0], len(key)), ("-" + key[-2:], len(key))]
