"""Keyset pagination: a page starts after the previous page's last row, so its cost does not depend on its number.

after = decode_cursor(request, tuple[datetime, int])     None on the first page
rows = ... WHERE (at, id) < after ORDER BY at DESC, id DESC LIMIT PAGE_SIZE + 1
page = paginate_rows(request, rows, lambda row: (row.at, row.id))
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec

from admin.console.request import ConsoleRequest

PAGE_SIZE = 50
_MAX_CURSOR_HISTORY = 20  # the URL holds the cursors of the previous pages


@dataclass(frozen=True)
class Page[T]:
    rows: Sequence[T]
    previous_url: str | None
    next_url: str | None


def decode_cursor[T](request: ConsoleRequest, cursor_type: type[T]) -> T | None:
    try:
        return msgspec.json.decode(urlsafe_b64decode(request.query.get_raw("after") + "=="), type=cursor_type)
    except ValueError:  # a damaged link opens the first page
        return None


def paginate_rows[T](
    request: ConsoleRequest, rows: Sequence[T], key: Callable[[T], object], size: int = PAGE_SIZE
) -> Page[T]:
    """`rows` has one more than `size` if there is a next page."""
    cursor_history = request.query.get_all("after")[-_MAX_CURSOR_HISTORY:]
    next_url = None
    if len(rows) > size:
        next_cursor = urlsafe_b64encode(msgspec.json.encode(key(rows[size - 1]))).decode().rstrip("=")
        next_url = request.build_url(after=[*cursor_history, next_cursor])
    return Page(rows[:size], request.build_url(after=cursor_history[:-1]) if cursor_history else None, next_url)
