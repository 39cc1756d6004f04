"""The sample shop's settings. Its contacts are unreachable: prefix 00 is unassigned and .example is reserved."""

SETTINGS: dict[str, object] = {
    "shop.name": "Namuna Market",
    "shop.legal_name": "«Namuna Market» MChJ",
    "shop.tax_id": "000000000",
    "shop.phone": "+998 00 000 00 00",
    "shop.email": "salom@namuna.example",
    "shop.address": "Toshkent, Namuna koʻchasi, 1",
    "shop.returns": {
        "uz": "Mahsulotni kuryer oldida koʻrib oling: yoqmasa, hech narsa toʻlamay rad etishingiz mumkin. "
        "Ishlatilmagan mahsulotni qadogʻi bilan 14 kun ichida almashtiramiz yoki pulini qaytaramiz. "
        "Ochilgan atir va kosmetika faqat nuqsoni boʻlsa qaytariladi.",
        "ru": "Осмотрите товар при курьере: если он не подошёл, откажитесь и ничего не платите. "
        "Неиспользованный товар в упаковке обменяем или вернём за него деньги в течение 14 дней. "
        "Вскрытые духи и косметику принимаем обратно только с браком.",
        "en": "Check the goods while the courier waits: if they are not right, refuse them and pay nothing. "
        "We exchange or refund unused goods in their packaging within 14 days. "
        "Opened perfume and cosmetics can be returned only if faulty.",
    },
    "calls.script": {
        "uz": "Assalomu alaykum! Namuna Market doʻkonidan, buyurtmangiz boʻyicha.\n"
        "1. Mahsulot, rang va oʻlchamni aytib chiqing.\n2. Manzil va moʻljalni aniqlang.\n"
        "3. Jami summani va yetkazish kunini ayting.",
        "ru": "Здравствуйте! Это Namuna Market, звоним по вашему заказу.\n"
        "1. Назовите товар, цвет и размер.\n2. Уточните адрес и ориентир.\n"
        "3. Назовите сумму и день доставки.",
    },
    "delivery.fee": 30_000,
    "delivery.days": "2-3",
    "delivery.free_from": 1_000_000,
    "delivery.regions": {
        "UZ-TK": {"fee": 20_000, "days": "1"},
        "UZ-TO": {"fee": 25_000, "days": "1-2"},
        "UZ-SU": {"fee": 40_000, "days": "3-4"},
        "UZ-XO": {"fee": 40_000, "days": "3-4"},
        "UZ-QR": {"fee": 45_000, "days": "3-5"},
    },
}
