"""Route decorators that also accept HEAD, which link checkers send and Litestar's `get` rejects."""

from functools import partial

from litestar import route

get_or_head = partial(route, http_method=["GET", "HEAD"])
get_head_or_post = partial(route, http_method=["GET", "HEAD", "POST"], status_code=200)
