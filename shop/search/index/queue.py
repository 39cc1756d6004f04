"""The queue of documents that await indexing after a bulk change."""

from collections import OrderedDict

from shop.search.analysis.tokenizer import normalize_case
from shop.search.index.terms import SearchDocument

MAX_FILTER_WORD_COUNT = 3
MAX_CANDIDATE_COUNT = 50


class IndexingQueue:
    def __init__(self) -> None:
        self._documents: OrderedDict[int, SearchDocument] = OrderedDict()
        self._texts: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self._documents)

    def add(self, product_id: int, document: SearchDocument) -> None:
        self._documents[product_id] = document
        self._texts[product_id] = " ".join((*document.names, document.brand, *document.codes)).lower()

    def pop(self, product_id: int) -> SearchDocument | None:
        self._texts.pop(product_id, None)
        return self._documents.pop(product_id, None)

    def pop_oldest(self) -> tuple[int, SearchDocument]:
        """FIFO order keeps product ids ascending, so that bitmap inserts are appends."""
        product_id, document = self._documents.popitem(last=False)
        del self._texts[product_id]
        return product_id, document

    def find_candidates(self, query: str) -> list[int]:
        """Return the ids of queued documents that contain the longest words of `query` as substrings."""
        texts = self._texts
        words = normalize_case(query).replace("'", " ").split()  # titles use any apostrophe character
        for word in sorted(words, key=len, reverse=True)[:MAX_FILTER_WORD_COUNT]:
            texts = {product_id: text for product_id, text in texts.items() if word in text} or texts
        return [] if texts is self._texts else list(texts)[:MAX_CANDIDATE_COUNT]
