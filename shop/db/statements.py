"""Unexecuted SQL statements, and their combination into one atomic chain of CTEs.

Contended rows (stock levels, quota counters) are then locked only while PostgreSQL executes the chain,
never during a round trip to Python.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from string.templatelib import Template

from shop.db.sql import render_sql

_PREVIOUS_MARKER = "{previous}"
# As a table name, the rows returned by the preceding statement of the chain.
PREVIOUS_RESULT = Template(_PREVIOUS_MARKER)


@dataclass(slots=True)
class Statement:
    """One step of a chain for `Connection.execute_atomically`.

    With `error_if_no_rows` it is a guard: if it affects no row, the chain is rolled back and that error is
    raised. Steps run in order but share one snapshot, so none sees another's changes and no two may modify
    the same row.
    """

    query: Template
    error_if_no_rows: Exception | None = None

    def raise_on_conflict(self, error: Exception) -> Statement:
        """Turn this INSERT into a guard that raises `error` on a unique violation."""
        return Statement(self.query + t" ON CONFLICT DO NOTHING", error)


def build_insert(table: str, /, **values: object) -> Statement:
    return Statement(t"INSERT INTO {table:identifier} ({tuple(values):identifier}) VALUES ({values.values():list})")


def build_update(table: str, row_id: object, /, **values: object) -> Statement:
    return Statement(
        t"UPDATE {table:identifier} SET ({tuple(values):identifier}) = ROW({values.values():list}) WHERE id = {row_id}"
    )


def combine_statements(statements: Sequence[Statement]) -> tuple[str, list[object]]:
    """Return the SQL text and the arguments of the chain. A failed guard raises its index as the message."""
    arguments: list[object] = []
    steps = [(render_sql(step.query, arguments), step.error_if_no_rows is not None) for step in statements]
    return _build_chain_sql(tuple(steps)), arguments


@lru_cache(maxsize=256)
def _build_chain_sql(steps: tuple[tuple[str, bool], ...]) -> str:
    ctes, checks = [], []
    for index, (sql, is_guard) in enumerate(steps):
        body = sql.replace(_PREVIOUS_MARKER, f"step_{index - 1}")
        returns_rows = "RETURNING" in body or body.lstrip().startswith("SELECT")
        ctes.append(f"step_{index} AS MATERIALIZED ({body}{'' if returns_rows else ' RETURNING 1'})")
        # A CTE runs when its row count is first read, so the order of this list is the lock order.
        row_count = f"(SELECT count(*) FROM step_{index})"
        checks.append(f"guard({row_count} > 0, {index})" if is_guard else row_count)
    return f"WITH {', '.join(ctes)} SELECT {', '.join(checks)}"
