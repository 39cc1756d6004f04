"""The argument schemas of the ordering tools."""

from typing import Annotated

from pydantic import Field

from mcp_channel.tools.tool import Arguments, Id, RejectBoolean, StrictModel
from shop.orders.models import PartialOrderRequest, Recipient, RequestedItem

# Only an upper bound: `shop.orders.rules` validates these fields, with more specific errors.
BoundedText = Annotated[str, Field(max_length=2000)]
Quantity = Annotated[int, Field(ge=1, le=1_000_000), RejectBoolean]


class Item(StrictModel):
    product_id: Id
    sku: Id | None = Field(default=None, description="Which variant, if the product has several.")
    quantity: Quantity | None = Field(default=None, description="1 if left out.")


class OrderArguments(Arguments):
    items: list[Item] | None = Field(default=None, max_length=50)
    customer_name: BoundedText | None = Field(default=None, description="Who receives the order.")
    phone: BoundedText | None = Field(default=None, description="The shopper's own Uzbek mobile number.")
    region: BoundedText | None = Field(
        default=None, description="Delivery region of Uzbekistan, by name or ISO code, such as UZ-SA."
    )
    address: BoundedText | None = Field(default=None, description="Optional; the operator can take it by phone.")
    note: BoundedText | None = Field(default=None, description="Optional, from the shopper to the operator.")
    checkout_id: Id | None = Field(
        default=None, description="Edits that unconfirmed checkout. Arguments left out keep their values."
    )

    def to_partial_request(self) -> PartialOrderRequest:
        fields = {name: value for name in Recipient.__struct_fields__ if (value := getattr(self, name)) is not None}
        items = None
        if self.items is not None:
            items = tuple(RequestedItem(item.product_id, item.sku, item.quantity or 1) for item in self.items)
        return PartialOrderRequest(items, fields, self.language)


class PlaceArguments(OrderArguments):
    customer_confirmed: bool | None = Field(
        default=None, description="Whether the shopper has explicitly agreed to this exact order."
    )
    confirmation_token: BoundedText | None = Field(
        default=None, description="Sent by the shop's in-chat app when the shopper taps its button."
    )
