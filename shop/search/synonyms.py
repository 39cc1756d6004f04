"""Synonyms that staff define: a query for `phrase` also matches `means`."""

from shop.core import clock
from shop.core.actor import Actor
from shop.core.errors import InvalidArgumentError, NotFoundError
from shop.core.text import normalize_text, sanitize_text
from shop.db.connection import Connection, Transaction
from shop.db.statements import Statement, build_insert
from shop.events.record import build_event_statements
from shop.i18n import LazyText
from shop.search.rows import SynonymRow
from shop.search.zero_results import MAX_PHRASE_LENGTH, delete_zero_result_query

MAX_SYNONYM_COUNT = 1000
_NOTIFY_CHANGE = Statement(t"SELECT pg_notify('naqd_synonyms', '')")


async def list_synonyms(db: Connection) -> list[SynonymRow]:
    return await db.fetch_all(SynonymRow, t"SELECT * FROM search_synonyms ORDER BY id DESC")


async def add_synonym(db: Transaction, actor: Actor, phrase: str, means: str) -> None:
    phrase, means = _validate_phrase(phrase, "phrase"), _validate_phrase(means, "means")
    if normalize_text(phrase) == normalize_text(means):
        raise InvalidArgumentError(
            LazyText("These are the same words. Write what the product is called in your catalog."), "means"
        )
    limit_error = InvalidArgumentError(
        LazyText("A shop can have at most {count} synonyms. Remove one first.", count=MAX_SYNONYM_COUNT)
    )
    key = f"{normalize_text(phrase)} = {normalize_text(means)}"
    await db.execute_atomically(
        Statement(t"SELECT FROM search_synonyms HAVING count(*) < {MAX_SYNONYM_COUNT}", limit_error),
        build_insert(
            "search_synonyms", key=key, phrase=phrase, means=means, created_at=clock.get_now()
        ).raise_on_conflict(InvalidArgumentError(LazyText("This synonym is already in the list."), "phrase")),
        *build_event_statements("search.synonym_added", actor, phrase=phrase, means=means),
        _NOTIFY_CHANGE,
    )
    await delete_zero_result_query(db, phrase)


async def remove_synonym(db: Transaction, actor: Actor, synonym_id: int) -> None:
    removed = await db.fetch_optional(SynonymRow, t"DELETE FROM search_synonyms WHERE id = {synonym_id} RETURNING *")
    if removed is None:
        raise NotFoundError
    await db.execute_atomically(
        *build_event_statements("search.synonym_removed", actor, phrase=removed.phrase, means=removed.means),
        _NOTIFY_CHANGE,
    )


def _validate_phrase(raw_phrase: str, field: str) -> str:
    text = sanitize_text(raw_phrase, max_length=MAX_PHRASE_LENGTH, field=field)
    if not normalize_text(text):
        raise InvalidArgumentError(LazyText("Write at least one word."), field)
    return text
