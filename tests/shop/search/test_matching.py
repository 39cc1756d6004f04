import csv
import json
from collections import defaultdict
from itertools import chain
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shop.search.analysis.lexicon import get_lexicon
from shop.search.schemas import SearchRequest
from tests.shop.search.factories import build_engine, make_product, search_names
from tests.shop.search.scoring import LABELLED_DIRECTORY, compute_score

DRESS = "Ayollar koʻylagi, yozgi"
WATCH = "Наручные часы Casio A168WA-1"
PHONE = "Смартфон Xiaomi Redmi Note 13"
WASHER = "Kir yuvish mashinasi Artel TC-60"
ROUTER = "Роутер TP-Link TL-WR840N"
PAD = "Коврик для игровой мыши PowerPlay"
BOOK = "Ўткир Ҳошимов: Дунёнинг ишлари"
GRINDER = "Balgarka 125 mm"


@pytest.fixture(scope="module")
def engine():
    return build_engine(DRESS, WATCH, PHONE, WASHER, ROUTER, PAD, BOOK, GRINDER)


@pytest.mark.parametrize(
    ("expected", "queries"),
    [
        (
            DRESS,
            "ko'ylak|koʻylak|ko`ylak|KO’YLAK|koylak|кўйлак|куйлак|köylak|ko'ylaklar|платья|women's dress",
        ),
        (WATCH, "chasy|chasi|часов|soat|soatlar|соат|ыщфе|xfcs|find a watch|menga qo'l soati kerak|касио"),
        (WATCH, "a168wa|A 168 WA|a-168|А168WA|a168w"),
        (PHONE, "сяоми|xiomi|редми нот 13|redminote|note13|telefon|смартф|smartfn"),
        (WASHER, "стиральную машину|машина стиральная|стиралка|washing machine|kir yuvish apparati|tc60"),
        (ROUTER, "tplink|тп линк|wr840n|tlwr840n|WR 840 N|hjenth"),
        (PAD, "mouse pad|sichqoncha uchun gilamcha|power play"),
        (BOOK, "O'tkir Hoshimov|otkir|dunyo|ҳошимовнинг"),
        (GRINDER, "болгарка|angle grinder|SKU-8"),
    ],
)
def test_query_matches_across_scripts_inflections_and_languages(engine, expected, queries):
    for query in queries.split("|"):
        assert search_names(engine, query) == [expected], query


@pytest.mark.parametrize(
    "query", ["gitara", "детская гитара", "xyzqw", "???", "car", "xiaomi x99", "ayollar tromboni", "erkaklar"]
)
def test_query_for_an_absent_product_has_no_results(engine, query):
    assert search_names(engine, query) == []


@pytest.mark.parametrize(
    ("query", "corrected"),
    [
        ("xfcs", "часы"),
        ("роутр", "роутер"),
        ("smartfn xiaomi", "smartfon xiaomi"),
        ("soat", None),
        ("роут", None),
    ],
)
def test_spelling_correction_is_reported(engine, query, corrected):
    assert engine.search(SearchRequest(query)).corrected_query == corrected


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Kir yuvish mashinasi", "стиральные машины"),
        ("Elektron kitob", "электронные книги"),
        ("Sun'iy gullar", "artificial flowers"),
        ("Ёлка искусственная", "archa"),
        ("Batareyka Varta", "батареек"),
        ("Мясорубка", "гушт майдалагич"),
        ("Sochiq", "polotence"),
        ("Kesish taxtachasi", "доска"),
        ("Grechka yormasi", "buckwheat"),
        ("Стир. машина Indesit", "washing machine"),
        ("Порошок стир. 3 кг", "kir kukuni"),
        ("Посуд.машина Beko", "dishwasher"),
        ("Idish yuvadigan suyuqlik", "dish soap"),
        ("Qomatni tuzatuvchi korset", "корректор осанки"),
        ("Finik 600 g", "dates"),
        ("Dinozavr figurkasi", "dinosaur"),
        ("Akkumulyator Delkor", "akamulatar"),
        ("Кондиционер Gree", "кандицанир"),
        ("Tuxum saqlash uchun konteyner", "контейнер"),
        ("Eshik ostidan zichlagich", "уплотнитель"),
        ("Makaron Barilla Capellini", "pasta"),
        ("Monitor uchun kronshteyn", "monitor arm"),
        ("Velosiped ramasi uchun sumka", "bike frame bag"),
        ("S vitaminli zardob", "vitamin c serum"),
        ("Xamir pichogʻi", "нож"),
    ],
)
def test_inflected_or_derived_name_matches_the_same_concept(title, query):
    assert search_names(build_engine(title), query) == [title]


def test_hypernym_matches_hyponyms_but_not_the_reverse():
    engine = build_engine("Krossovka Nike", "Туфли женские")
    assert len(search_names(engine, "shoes")) == 2
    assert search_names(engine, "sneakers") == ["Krossovka Nike"]


def test_proper_name_is_not_indexed_as_a_product_type():
    engine = build_engine("Dezodorant Blade", "Ноутбук Apple", "Лосьон Hada Labo")
    assert search_names(engine, "лезвие") == search_names(engine, "olma") == search_names(engine, "подарок") == []
    assert search_names(engine, "blade") == ["Dezodorant Blade"]


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Кондиционер для белья", "air conditioner"),
        ("Свечи зажигания NGK", "candle"),
        ("Кресло-коляска складная", "stroller"),
        ("Himoya oynasi 9D", "зеркало"),
        ("Лейка садовая", "shower head"),
        ("Kiyim tikish uchun apparat", "meat grinder"),
        ("Stol oynasi", "board game"),
        ("Шампунь без мыла", "soap"),
        ("Un elagich", "flour"),
        ("Shina teshigini yamash uchun toʻplam", "tire"),
        ("Toʻrt kishilik", "cake"),
        ("Soch boʻyogʻi, ton 5", "chopon"),
        ("Kitob yoritadigan chiroq", "book"),
        ("Bank kartalari uchun gʻilof", "phone case"),
        ("Kiyimlarni saqlash uchun gʻilof", "чехол для планшета"),
        ("Boks qoʻlqopi", "bogʻ"),
        ("Kir yuvish mashinasi", "pressure washer"),
        ("Монитор Dell", "monitor arm"),
    ],
)
def test_polysemous_title_word_is_disambiguated(title, query):
    assert search_names(build_engine(title), query) == []


def test_multiword_name_matches_its_head_noun_as_a_hypernym():
    assert search_names(build_engine("Коврик для йоги"), "gilamcha")
    assert search_names(build_engine("Тональный крем"), "cream")


def test_unlisted_brand_matches_its_cyrillic_transcription():
    engine = build_engine("Antiradar Neoline", "Basseyn Jilong", "Termos Brightline")
    assert search_names(engine, "неолайн") == ["Antiradar Neoline"]
    assert search_names(engine, "бассейн джилонг") == ["Basseyn Jilong"]
    assert engine.search(SearchRequest("брайтлайн")).corrected_query == "brightline"


def test_absent_product_returns_only_accessories_as_partial_matches():
    engine = build_engine("Sichqon qopqoni", "Shina damlagich", "Чехол для гитары", "Диск CD-R")
    assert (
        search_names(engine, "мышь") == search_names(engine, "шина") == search_names(engine, "ssepleniye diski") == []
    )
    results = engine.search(SearchRequest("гитара"))
    assert (results.total, results.partial) == (1, True)


def test_related_product_type_matches_only_with_the_same_purpose():
    engine = build_engine("Qizil fonar", "Kemping uchun chiroq", "Yashil chiroq")
    assert search_names(engine, "camping lantern") == ["Kemping uchun chiroq", "Qizil fonar"]
    assert engine.search(SearchRequest("camping lantern")).partial
    assert search_names(engine, "green lantern") == ["Qizil fonar"]


def test_category_supplies_the_head_of_a_title_without_one():
    engine = build_engine(
        ("Алхимик", {"category": "Книги"}), ("Ноутбук HP", {"category": "Ноутбуки, принтеры, компьютеры"})
    )
    assert search_names(engine, "kitob") == ["Алхимик"]
    assert search_names(engine, "принтер") == []


def test_update_removes_only_obsolete_terms():
    engine = build_engine("Qizil termos Arktika A-100", "Qizil soat")
    engine.put(make_product(1, "Yashil termos Stanley"))
    assert search_names(engine, "термос") == search_names(engine, "stanley") == ["Yashil termos Stanley"]
    assert search_names(engine, "arktika") == search_names(engine, "a100") == []
    assert search_names(engine, "qizil") == ["Qizil soat"]


def test_brand_and_option_values_are_indexed():
    engine = build_engine("Futbolka", ("Futbolka sport", {"brand": "Puma", "options": ("Qizil", "XL")}))
    assert search_names(engine, "красная футболка пума")[0] == "Futbolka sport"


def test_synonym_expands_inflected_and_multiword_queries():
    engine = build_engine("Termos Stanley", "Termos Arktika", "Issiqchoy idishi")
    engine.set_synonyms([("issiqchoy", "термос")])
    assert len(search_names(engine, "иссиқчойлар")) == 3
    assert search_names(engine, "issiqchoy arktika")[0] == "Termos Arktika"


@settings(max_examples=60)
@given(st.text(max_size=80) | st.text(" -'.,+|#@=~^абчсы0159oʻgxsuchun", max_size=40))
def test_arbitrary_text_is_a_valid_title_and_query(text):
    engine = build_engine(text, (WATCH, {"category": text, "brand": text}))
    for request in (SearchRequest(text), SearchRequest(text, category=text, for_staff=True)):
        results = engine.search(request)
        assert results.total == len(results.cards)
    engine.remove(1)
    engine.remove(2)
    assert search_names(engine, text) == []


def test_lexicon_has_over_2000_trilingual_concepts():
    concepts = [concept for concept in get_lexicon().concepts if concept.kind != "brand"]
    assert len(concepts) > 2000
    assert all(len(concept.labels) == 3 and all(concept.labels.values()) for concept in concepts)


def test_every_product_type_matches_its_translations():
    product_types = [concept for concept in get_lexicon().concepts if concept.kind == "product_type"]
    failures = [
        (concept.labels[title_language], concept.labels[query_language])
        for concept in product_types
        for title_language, query_language in (("uz", "ru"), ("ru", "uz"), ("ru", "en"))
        if not search_names(build_engine(concept.labels[title_language]), concept.labels[query_language])
    ]
    assert failures == []


@pytest.mark.parametrize(
    "name", sorted(path.stem.removeprefix("catalog_") for path in LABELLED_DIRECTORY.glob("catalog_*"))
)
def test_labelled_queries_meet_the_ndcg_thresholds(name):
    with (LABELLED_DIRECTORY / f"catalog_{name}.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    engine = build_engine(
        *((row.get("name_uz") or row["name_ru"], {"category": row["category"], "brand": row["brand"]}) for row in rows)
    )
    scores = defaultdict(list)
    for line in (LABELLED_DIRECTORY / f"queries_{name}.jsonl").read_text(encoding="utf-8").splitlines():
        query = json.loads(line)
        cards = engine.search(SearchRequest(query["query"])).cards
        scores[query["kind"]].append(compute_score(query, [rows[card.id - 1]["sku"] for card in cards]))
    assert {kind: mean(kind_scores) for kind, kind_scores in scores.items() if mean(kind_scores) < 0.85} == {}
    assert mean(chain.from_iterable(scores.values())) > 0.97
