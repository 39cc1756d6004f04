"""Policy texts shared by tool results and public pages."""

from shop.i18n import JoinedText, Language, LazyText, select_translation
from shop.settings.calls import CallSettings
from shop.settings.model import Settings

PAYMENT = LazyText(
    "You pay in cash on delivery, with no prepayment. You may inspect the goods at the door and refuse them."
)
_RETURNS = LazyText(
    "Unused goods in their packaging can be exchanged or returned within 10 days, "
    "except kinds of goods that the law excludes."
)
_WEEKDAY_NAMES = {
    "mon": LazyText("Mondays"),
    "tue": LazyText("Tuesdays"),
    "wed": LazyText("Wednesdays"),
    "thu": LazyText("Thursdays"),
    "fri": LazyText("Fridays"),
    "sat": LazyText("Saturdays"),
    "sun": LazyText("Sundays"),
}


def get_returns_policy(settings: Settings, language: Language) -> str:
    return select_translation(settings.shop.returns, language) or _RETURNS.translate(language)


def describe_calling_hours(calls: CallSettings) -> LazyText:
    hours = LazyText(
        "Operators call from {opens} to {closes}, Tashkent time.",
        opens=calls.opens.isoformat("minutes"),
        closes=calls.closes.isoformat("minutes"),
    )
    closed_days: list[LazyText | str] = [name for day, name in _WEEKDAY_NAMES.items() if day in calls.closed_weekdays]
    closed_days += [LazyText("holidays")] * bool(calls.closed_days)
    return (
        JoinedText(" ", [hours, LazyText("Closed: {days}.", days=JoinedText(", ", closed_days))])
        if closed_days
        else hours
    )
