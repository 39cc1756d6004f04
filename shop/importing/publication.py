"""Status transitions during an import. It republishes only what an import hid, never what the owner hid or archived."""

from typing import NamedTuple

from shop.importing.template import PUBLISHED, UNPUBLISHED


class PublicationState(NamedTuple):
    status: str = "active"
    hidden_by_import: bool = False

    @property
    def is_disabled_by_owner(self) -> bool:
        return self.status != "active" and not self.hidden_by_import

    def apply_status(self, status_cell: str) -> PublicationState:
        if status_cell == UNPUBLISHED:
            return PublicationState("hidden", hidden_by_import=True) if self.status == "active" else self
        if status_cell == PUBLISHED:
            return PublicationState() if self.hidden_by_import else self
        return self if status_cell in {"", self.status} else PublicationState(status_cell)
