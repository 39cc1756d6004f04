import re

import pytest

from admin.console.settings.pages import TABS
from shop.settings.model import SETTING_METADATA
from shop.settings.store import load_settings
from tests.settings_reference import MANUAL_PATH, render_settings_table
from tests.support.console import extract_form_values
from tests.support.factories import configure_shop


@pytest.fixture
async def owner(console):
    return await console()


async def open_form(owner, tab):
    """Return the form's values and a function that submits them with `edits` applied."""
    path = f"/admin/settings/{tab}"
    values = extract_form_values(await owner.get(path), path)

    async def save_form(edits, previous_response=None):
        return await owner.post(
            path, data=(extract_form_values(previous_response, path) if previous_response else values) | edits
        )

    return values, save_form


async def test_every_setting_has_an_input_and_an_untouched_form_changes_nothing(owner, context):
    await configure_shop(context, shop__terms="Two\nlines", calls__closed_weekdays="sun,sat", ai__paused=True)
    keys = set()
    for tab in TABS:
        values, save_form = await open_form(owner, tab)
        keys |= {".".join(name[4:].split(".")[:2]) for name in values if name.startswith("was:")}
        assert "nothing new to save" in (await save_form({})).text, tab
    assert keys == {key for key in SETTING_METADATA if not key.startswith(("sms.", "telegram."))}


async def test_form_values_are_parsed_from_localized_input(owner, db):
    edits = {
        "delivery": {
            "delivery.free_from": "1.000.000 so'm",
            "delivery.regions.UZ-QR.served": [],
            "delivery.regions.UZ-XO.fee": "0",
            "delivery.regions.UZ-XO.days": "4 – 6",
        },
        "calls": {"calls.opens": "8.30", "calls.closed_weekdays": ["sat", "sun"], "calls.script.ru": "Алло"},
    }
    for tab, raw_input in edits.items():
        assert "are saved" in (await (await open_form(owner, tab))[1](raw_input)).text
    saved = await load_settings(db)
    assert saved.delivery.free_from == 1_000_000
    assert not saved.delivery.is_served("UZ-QR")
    assert (saved.delivery.get_fee("UZ-XO"), saved.delivery.get_days("UZ-XO")) == (0, "4-6")
    assert (f"{saved.calls.opens}", saved.calls.closed_weekdays) == ("08:30:00", ("sat", "sun"))
    assert saved.calls.script == {"ru": "Алло"}


async def test_a_stale_form_preserves_concurrent_changes_to_other_fields(owner, context, db):
    _, save_form = await open_form(owner, "delivery")
    await configure_shop(context, delivery__fee=20_000, **{"delivery.regions.UZ-SA.fee": 5})
    response = await save_form({"delivery.regions.UZ-SA.days": "soon"})
    await save_form({"delivery.regions.UZ-SA.days": "2"}, previous_response=response)
    delivery = (await load_settings(db)).delivery
    assert (delivery.fee, delivery.get_fee("UZ-SA"), delivery.get_days("UZ-SA")) == (20_000, 5, "2")


async def test_a_conflicting_change_is_reported_before_it_is_overwritten(owner, context, db):
    _, save_form = await open_form(owner, "delivery")
    await configure_shop(context, delivery__fee=20_000)
    conflict = await save_form({"delivery.fee": "25000"})
    assert conflict.status_code == 409
    assert "“20 000”" in conflict.text
    await save_form({}, previous_response=conflict)
    assert (await load_settings(db)).delivery.fee == 25_000


@pytest.mark.parametrize(
    ("tab", "name", "raw_input"),
    [
        ("delivery", "delivery.regions.UZ-XO.days", "9-1"),
        ("calls", "calls.retry_minutes", "20, x"),
        ("shop", "shop.address", "x" * 301),
    ],
    ids=["region", "list", "too long"],
)
async def test_a_bad_value_stays_in_its_field_with_a_translated_reason(owner, tab, name, raw_input):
    owner.headers["accept-language"] = "ru"
    response = await (await open_form(owner, tab))[1]({name: raw_input})
    assert response.status_code == 422
    assert extract_form_values(response, f"/admin/settings/{tab}")[name] == [raw_input]
    assert not re.search("[a-z]{3}", re.search(f'id="field-{name}-error" role="alert">(.*?)<', response.text)[1])


def test_the_settings_table_in_the_manual_is_up_to_date():
    assert MANUAL_PATH.read_text().endswith(render_settings_table()), "Run: python -m tests.settings_reference"
