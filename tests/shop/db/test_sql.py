import pytest
from hypothesis import given
from hypothesis import strategies as st

from shop.db.sql import join_sql, render_sql

STORABLE_TEXT = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=15)


def render_query(query):
    arguments = []
    return render_sql(query, arguments), arguments


def test_values_become_parameters_numbered_across_nested_templates():
    name, minimum = "x'; DROP TABLE orders", 5
    conditions = join_sql(t" AND ", [t"name = {name}", t"price > {minimum}"])
    assert render_query(t"SELECT {minimum} WHERE {conditions:sql} AND id IN ({[1, 2]:list})") == (
        "SELECT $1 WHERE name = $2 AND price > $3 AND id IN ($4, $5)",
        [5, name, 5, 1, 2],
    )


def test_a_repeated_expression_is_one_parameter_but_equal_values_are_not():
    first = second = None
    assert render_query(t"{first} {second} {first}") == ("$1 $2 $1", [None, None])


def test_concatenated_templates_keep_different_values_of_one_expression():
    first, second = (t"{value} " for value in (1, 2))
    assert render_query(first + second) == ("$1 $2 ", [1, 2])


async def test_plain_strings_are_rejected_as_queries_and_as_fragments(db):
    with pytest.raises(TypeError, match="must be a template string"):
        await db.execute("SELECT 1")
    with pytest.raises(TypeError, match="must be a template string"):
        await db.execute(t"SELECT {'1':sql}")


@pytest.mark.parametrize(("query", "error_type"), [(t"{1:raw}", ValueError), (t"{1.5:literal}", TypeError)])
def test_unsupported_interpolations_are_rejected(query, error_type):
    with pytest.raises(error_type):
        render_query(query)


async def test_literals_and_identifiers_round_trip_through_postgresql(db):
    examples = [("a\\'b", 'x"y', -1)]

    @given(STORABLE_TEXT, STORABLE_TEXT.filter(bool), st.integers(-(2**62), 2**62))
    def collect_example(text, name, number):
        examples.append((text, name, number))

    collect_example()
    for text, name, number in examples:
        query = t"SELECT ARRAY[{text:literal}, (0-{number:literal})::text] AS {name:identifier}"
        assert await db.fetch_one(dict, query) == {name: [text, str(-number)]}
