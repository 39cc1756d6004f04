from tests.shop.search.factories import build_engine, make_product, search_names


def index_all(engine):
    while not engine.is_indexed:
        engine.index_next()


def test_queued_product_is_indexed_on_demand_and_the_rest_when_the_queue_drains():
    engine = build_engine()
    for product_id in range(1, 201):
        engine.put(make_product(product_id, f"Kurtka Model {product_id + 1000}"), defer_indexing=True)
    assert search_names(engine, "kurtka 1177")[0] == "Kurtka Model 1177"
    assert search_names(engine, "sku-190") == ["Kurtka Model 1190"]
    index_all(engine)
    assert len(search_names(engine, "jacket", limit=500)) == 200


def test_queued_product_is_indexed_on_demand_for_a_translated_query():
    engine = build_engine()
    for product_id, name in enumerate(["Ayollar ko‘ylagi, ko`ylak", "Гитара Yamaha", "Termos"], 1):
        engine.put(make_product(product_id, name), defer_indexing=True)
    assert search_names(engine, "guitar") == ["Гитара Yamaha"]
    assert search_names(engine, "платье") == ["Ayollar ko‘ylagi, ko`ylak"]
    assert not engine.is_indexed


def test_price_update_applies_before_deferred_indexing():
    engine = build_engine("Soat")
    engine.put(make_product(1, "Soat Casio", price=5), defer_indexing=True)
    assert search_names(engine, "soat", max_price=5) == ["Soat Casio"]


def test_queued_document_never_overwrites_a_later_update():
    engine = build_engine("Soat", "Termos", "Qalam")
    for product_id in (1, 2, 3):
        engine.put(make_product(product_id, "Gitara"), defer_indexing=True)
    engine.put(make_product(1, "Soat"), defer_indexing=True)
    engine.put(make_product(2, "Choynak"))
    engine.remove(3)
    index_all(engine)
    assert search_names(engine, "gitara") == []
    assert search_names(engine, "soat") + search_names(engine, "choynak") == ["Soat", "Choynak"]
