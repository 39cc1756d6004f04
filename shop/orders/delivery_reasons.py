"""The reason codes for a failed or refused delivery, shared by couriers and operators."""

from shop.i18n import LazyText

# The courier keeps the parcel, and an operator calls the customer.
FAILURE_REASONS: dict[str, LazyText] = {
    "no_answer": LazyText("Did not answer the courier"),
    "not_home": LazyText("Nobody was at the address"),
    "wrong_address": LazyText("Wrong address"),
    "no_money": LazyText("Had no money ready"),
    "other": LazyText("Another reason"),
}
# The parcel is returned to the shop.
REFUSAL_REASONS: dict[str, LazyText] = {
    "changed_mind": LazyText("Changed their mind"),
    "too_expensive": LazyText("Too expensive"),
    "too_slow": LazyText("Delivery takes too long"),
    "not_as_expected": LazyText("Did not fit, or not as expected"),
    "damaged": LazyText("Damaged or faulty"),
    "wrong_item": LazyText("Wrong item"),
    "no_money": LazyText("Had no money ready"),
    "unreachable": LazyText("Could not be reached"),
    "fake": LazyText("Fake order"),
    "other": LazyText("Another reason"),
}
