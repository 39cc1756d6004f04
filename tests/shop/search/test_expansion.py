"""Query expansion for products that are not in the lexicon."""

import pytest

from shop.search.schemas import SearchRequest
from tests.shop.search.factories import build_engine, search_names


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Limon siqish uchun moslama", "lemon presser"),
        ("Растяжитель для перчаток", "glove stretcher"),
        ("Paypoq quritgich", "устройство для сушки носков"),
        ("Ilonlarni haydovchi qurilma", "snake scarer"),
        ("Охладитель для вина", "vino sovituvchi"),
        ("Ягодомойка", "berry washer"),
        ("Qulupnay yuvgich", "клубникомойка"),
        ("Защита кабеля от перелома", "cable protector"),
        ("Доска для разморозки мяса", "defrosting tray"),
        ("Клипса от храпа", "anti snoring clip"),
        ("Охладитель для вина", "wine chiller stick"),
        ("Подставка для сушки бутылочек", "bottle drying rack"),
        ("Растяжитель для перчаток", "winter glove widener"),
        ("Shina bosimini oʻlchagich", "манометр"),
        ("Воскоплав", "wax melting machine"),
        ("Ошейник для кошек", "pet collar"),
    ],
)
def test_same_function_and_object_match_in_any_language(title, query):
    assert search_names(build_engine(title, "Choynak"), query) == [title]


def test_functional_match_is_reported_as_partial():
    assert build_engine("Растяжитель для перчаток").search(SearchRequest("glove stretcher")).partial


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Sochni quritish uchun sochiq", "hair dryer"),
        ("Кофе молотый", "coffee grinder"),
        ("Кружка с подогревом", "mug melter"),
        ("Растяжитель для перчаток", "hat stretcher"),
        ("Перчатки кожаные", "glove stretcher"),
        ("Avtomobil uchun yostiqcha", "car mats"),
        ("Машинка для стрижки волос Magic Clip", "hair clip"),
        ("Отпугиватель собак", "snake repeller"),
        ("Ananas kesish uchun moslama", "cable cutter"),
        ("Tikan tozalagich", "ear cleaner"),
        ("Трубка силиконовая", "тряпка"),
    ],
)
def test_different_function_or_object_does_not_match(title, query):
    assert search_names(build_engine(title), query) == []


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Yongʻoq tergich", "nuts"),
        ("Измеритель влажности почвы", "soil"),
        ("Ip oʻrash moslamasi", "thread"),
        ("Atirgul tikanini tozalagich", "rose"),
        ("Eshik tayoqchasi", "door"),
        ("Urugʻ uchun kasseta", "seeds"),
    ],
)
def test_object_of_an_unlisted_product_is_not_its_head(title, query):
    assert search_names(build_engine(title), query) == []


def test_shape_noun_does_not_replace_the_head():
    assert search_names(build_engine("Kanifol 20 g"), "rosin bar")
    assert search_names(build_engine("Уплотнитель для дверей"), "door seal strip")
