"""The unit of `naqd check`. Each package lists its own as `CHECKS` in its consistency.py."""

from dataclasses import dataclass
from string.templatelib import Template


@dataclass(frozen=True)
class ConsistencyCheck:
    area: str
    sql: Template  # selects the inconsistent rows
    message_format: str  # formatted with each row's columns
