"""Money formatting. Amounts are integer soums."""

from shop.i18n import LazyText


def format_thousands(amount: int) -> str:
    return f"{amount:,}".replace(",", " ")


def format_money(amount: int) -> LazyText:
    return LazyText("{amount} UZS", amount=format_thousands(amount))
