"""The score of one labelled query."""

from math import log2
from pathlib import Path

LABELLED_DIRECTORY = Path(__file__).parent / "labelled"


def compute_score(query, result_codes):
    """Return nDCG@10, ignoring `acceptable` results. A query of kind `none` scores 1 only with no results."""
    if query["kind"] == "none":
        return float(not result_codes)
    judged = [code for code in result_codes[:10] if code not in query.get("acceptable", ())]
    gain = sum(1 / log2(rank + 2) for rank, code in enumerate(judged) if code in query["relevant"])
    return gain / sum(1 / log2(rank + 2) for rank in range(min(10, len(query["relevant"]))))
