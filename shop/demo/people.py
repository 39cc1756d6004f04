"""Generates the sample shop's fictional shoppers, staff and couriers."""

from dataclasses import dataclass
from random import Random

from shop.core.actor import SYSTEM, Actor
from shop.db.connection import Transaction
from shop.delivery.couriers import CourierDetails, add_courier
from shop.geo.regions import REGIONS
from shop.i18n import Language
from shop.orders.models import Recipient
from shop.staff.members import insert_member

# No network uses this prefix and order forms reject it, so a sample phone never matches a real one.
UNASSIGNED_MOBILE_PREFIX = "00"

# Language: (female names, male names, surnames, feminine surname suffix).
_NAMES = {
    "uz": (
        "Dilnoza Madina Gulnora Shahnoza Nigora Zarina Feruza Sevara Kamola Mohira Laylo Nilufar",
        "Jasur Sardor Otabek Rustam Sherzod Aziz Doniyor Farrux Ulugʻbek Nodir Anvar Dilshod",
        "Karimov Yusupov Rahimov Aliyev Tursunov Ergashev Nazarov Saidov Umarov Xolmatov Joʻrayev",
        "a",
    ),
    "ru": (
        "Елена Ольга Диана Сабина Наталья Алина",
        "Тимур Руслан Артур Сергей Марат Денис",
        "Ахмедов Петров Валиев Юлдашев Соколов Мирзаев Каримов",
        "а",
    ),
}
_STREETS = ("Amir Temur", "Navoiy", "Mustaqillik", "Bobur", "Bunyodkor", "Istiqlol", "Gulzor", "Doʻstlik")
_REGION_WEIGHTS = {"UZ-TK": 36, "UZ-TO": 11, "UZ-SA": 9, "UZ-FA": 8, "UZ-AN": 6, "UZ-NG": 5, "UZ-BU": 5}
_UNUSABLE_PASSWORD_HASH = "!"  # matches no password; the owner can set one on the Staff page


@dataclass(frozen=True, slots=True)
class Shopper:
    recipient: Recipient
    language: Language


@dataclass(frozen=True, slots=True)
class SampleCourier:
    id: int
    actor: Actor  # records this courier's outcomes
    is_own: bool


@dataclass(frozen=True, slots=True)
class Team:
    operators: list[Actor]
    dispatcher: Actor
    own_couriers: list[SampleCourier]
    carrier: SampleCourier


def generate_shopper(rng: Random, number: int) -> Shopper:
    language: Language = "ru" if rng.random() < 0.2 else "uz"
    female_names, male_names, surnames, feminine_suffix = _NAMES[language]
    if rng.random() < 0.55:
        name = f"{rng.choice(female_names.split())} {rng.choice(surnames.split())}{feminine_suffix}"
    else:
        name = f"{rng.choice(male_names.split())} {rng.choice(surnames.split())}"
    (region,) = rng.choices(list(REGIONS), [_REGION_WEIGHTS.get(code, 2) for code in REGIONS])
    address = f"{rng.choice(_STREETS)} koʻchasi, {rng.randint(1, 120)}-uy"
    phone = f"+998{UNASSIGNED_MOBILE_PREFIX}{100 + number:03}{rng.randint(1000, 9999)}"
    return Shopper(Recipient(name, phone, region, address), language)


async def create_team(db: Transaction) -> Team:
    async def create_member(name: str, role: str) -> Actor:
        return (await insert_member(db, SYSTEM, name, role, _UNUSABLE_PASSWORD_HASH)).actor

    operators = [
        await create_member(name, "operator") for name in ("Aziza Sobirova", "Malika Oripova", "Javlon Isoqov")
    ]
    dispatcher = await create_member("Sanjar Hakimov", "dispatcher")
    own_couriers = []
    for number, name in enumerate(("Bekzod Qodirov", "Shoxrux Mirzayev")):
        account, phone = await create_member(name, "courier"), f"+998{UNASSIGNED_MOBILE_PREFIX}000001{number}"
        details = CourierDetails(name, "own", phone, account.id, delivery_fee=18_000, return_fee=8_000)
        own_couriers.append(SampleCourier(await add_courier(db, dispatcher, details), account, is_own=True))
    details = CourierDetails("Namuna Pochta", "carrier", delivery_fee=27_000, return_fee=14_000)
    carrier = SampleCourier(await add_courier(db, dispatcher, details), dispatcher, is_own=False)
    return Team(operators, dispatcher, own_couriers, carrier)
