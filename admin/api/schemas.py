"""Field and parameter types that several handlers share."""

from typing import Annotated

from litestar.params import PathParameter, QueryParameter
from msgspec import Meta, Struct

from shop.catalog.limits import MAX_CODE_LENGTH

DEFAULT_PAGE_SIZE = 100
_ORDER_ID_PATTERN, _ORDER_ID_DESCRIPTION = "^[0-9]{8}$", "Eight digits."

Code = Annotated[str, Meta(min_length=1, max_length=MAX_CODE_LENGTH)]
OrderId = Annotated[str, Meta(pattern=_ORDER_ID_PATTERN, description=_ORDER_ID_DESCRIPTION)]
Soums = Annotated[int, Meta(ge=0, le=10**15, description="Whole soums.")]
RawText = Annotated[str, Meta(max_length=2000)]  # an upper bound only: the domain validates it with specific errors

CodeParameter = Annotated[str, PathParameter(min_length=1, max_length=MAX_CODE_LENGTH)]
OrderIdParameter = Annotated[str, PathParameter(pattern=_ORDER_ID_PATTERN, description=_ORDER_ID_DESCRIPTION)]
CursorParameter = Annotated[
    str, QueryParameter(pattern="^[0-9]{0,18}$", description="The `next_cursor` of an earlier answer.")
]
LimitParameter = Annotated[int, QueryParameter(ge=1, le=500)]


class StrictStruct(Struct, frozen=True, forbid_unknown_fields=True):
    """Base class of request bodies, so that a misspelt field is rejected instead of ignored."""
