"""The principal that an event is attributed to."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Actor:
    kind: Literal["shopper", "staff", "api", "system"]
    id: int | None = None  # of the staff member or the API key


SHOPPER = Actor("shopper")
SYSTEM = Actor("system")  # the worker and the command line
