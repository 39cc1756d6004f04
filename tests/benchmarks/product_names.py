"""Seeded generators of synthetic products and queries in the style of Uzbek marketplaces."""

import random
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from shop.search.analysis.morphology import swap_keyboard_layout
from shop.search.data import DATA_DIRECTORY, parse_columns, read_entries

SYLLABLES = [first + vowel + last for first in "bdfgklmnprstvz" for vowel in "aeiou" for last in ("", *"lnrsx")]
SIZES = ("500 ml", "1 kg", "250 g", "2 l", "128 GB", "8/256 GB", "40x60 sm", "1200 W", "XL", "42", "3 dona")


@dataclass(frozen=True)
class Product:
    sku: str
    language: str
    name: str
    category: str
    brand: str
    price: int
    stock: int


@dataclass(frozen=True)
class Query:
    kind: str
    text: str


def _read_columns(path):
    return [parse_columns(line) for line in read_entries(path)]


@cache
def _load_vocabulary():
    """Return product types, their cumulative Zipf weights, attributes and brands."""
    rng = random.Random(0)
    paths = sorted((DATA_DIRECTORY / "product_types").glob("*.txt"))
    product_types = [(path.stem, *line) for path in paths for line in _read_columns(path)]
    rng.shuffle(product_types)
    weights = list(accumulate(1 / (rank + 5) for rank in range(len(product_types))))
    brands = [line[0][0].title() for line in _read_columns(DATA_DIRECTORY / "brands.txt")]
    brands += [_generate_name(rng) for _ in range(2000)]
    return product_types, weights, _read_columns(DATA_DIRECTORY / "attributes.txt")[:300], brands


def _generate_name(rng):
    return "".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))).title()


def _generate_model_number(rng):
    letters = "".join(rng.choices("ABCDEFGHKLMPRSTVWX", k=rng.randint(1, 3)))
    return f"{letters}{rng.choice(('', '-', ' '))}{rng.randint(10, 9999)}{rng.choice(('', '', 'S', 'BK'))}"


def generate_products(count, seed=1):
    rng = random.Random(seed)
    product_types, weights, attributes, brands = _load_vocabulary()
    for number in range(count):
        (domain, *names), (_, *other) = rng.choices(product_types, cum_weights=weights, k=2)
        column = rng.randrange(2)
        brand = brands[int(len(brands) * rng.random() ** 3)]
        first, second = (line[column][0] for line in rng.sample(attributes, 2))
        words = [first, rng.choice(names[column])]
        if rng.random() < 0.15:
            words = [other[0][0], "uchun", *words] if column == 0 else [*words, "для", other[1][0]]
        words += [brand, _generate_name(rng) * (rng.random() < 0.4), _generate_model_number(rng) * (rng.random() < 0.6)]
        name = f"{' '.join(filter(None, words))}, {second}, {rng.choice(SIZES)}"
        price = round(10 ** rng.uniform(4, 7), -3)
        stock = rng.choice((0, 3, 10, 50, 200, 1000))
        yield Product(
            f"P-{number:06}", ("uz", "ru")[column], name[0].upper() + name[1:], domain, brand, int(price), stock
        )


def generate_queries(count, seed=2):
    rng = random.Random(seed)
    product_types, weights, attributes, brands = _load_vocabulary()
    for _ in range(count):
        _, *names = rng.choices(product_types, cum_weights=weights)[0]
        column = rng.randrange(3)
        name, attribute = rng.choice(names[column]), rng.choice(attributes)[column][0]
        typo_position = rng.randrange(len(name))
        texts = {
            "one name": name,
            "with attribute": f"{attribute} {name}",
            "with brand": f"{name} {rng.choice(brands[:200])}",
            "typo": name[:typo_position] + name[typo_position + 1 :],
            "beginning": name[:5],
            "wrong layout": swap_keyboard_layout(name),
            "model number": _generate_model_number(rng),
            "nonsense": _generate_name(rng) + "q",
        }
        kind = rng.choices(list(texts), weights=(35, 20, 15, 12, 6, 4, 5, 3))[0]
        yield Query(kind, texts[kind])
