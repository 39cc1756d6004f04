"""Plans the stock changes of an import."""

from shop.i18n import LazyText
from shop.importing import export_markers
from shop.importing.existing import ExistingVariant
from shop.importing.plan import FieldChanges, VariantValues
from shop.importing.report import ImportReport
from shop.importing.template import CatalogRow


def build_initial_marker(row: CatalogRow) -> str:
    """Return the `counted_from` value of a new variant."""
    if row.export_mark and row.stock is not None:
        return export_markers.build_applied_marker(row.export_mark, row.stock)
    return export_markers.SOLD_OUT if row.in_stock is False else ""


class StockPlanner:
    def __init__(self, counts: dict[int, int | None], report: ImportReport) -> None:
        self._counts = counts
        self._report = report
        self._stale_count = 0

    def plan_count(self, row: CatalogRow, stored: ExistingVariant, variant: VariantValues) -> FieldChanges:
        """Add the row's count to the plan, and update `variant.counted_from`."""
        if row.stock is None:
            return self._plan_restock(row, stored, variant) if row.in_stock else {}
        if row.in_stock is False:
            if stored.on_hand is None:
                variant.counted_from = export_markers.SOLD_OUT
        elif variant.counted_from == export_markers.SOLD_OUT and not row.export_mark:
            variant.counted_from = ""
        if row.export_mark:
            if not export_markers.is_stock_edited(row.export_mark, row.stock, stored.counted_from):
                self._stale_count += row.stock != stored.on_hand
                return {}
            variant.counted_from = export_markers.build_applied_marker(row.export_mark, row.stock)
        if row.stock < stored.reserved:
            message = LazyText(
                "Orders have reserved {reserved}, so {shortage} are short. None is sold until that is covered.",
                reserved=stored.reserved,
                shortage=stored.reserved - row.stock,
            )
            self._report.add_warning(row.number, "stock", message)
        if row.stock == stored.on_hand:
            return {}
        self._counts[stored.id] = row.stock
        return {"stock": (stored.on_hand, row.stock)}

    def _plan_restock(self, row: CatalogRow, stored: ExistingVariant, variant: VariantValues) -> FieldChanges:
        if stored.was_never_counted:
            variant.counted_from = ""
            self._counts[stored.id] = None
            self._report.untracked.append(row.sku)
            return {"stock": (stored.on_hand, None)}
        if stored.on_hand is not None and stored.on_hand <= stored.reserved:
            message = LazyText("The file says that this is in stock but gives no count, so it stays sold out.")
            self._report.add_warning(row.number, "stock", message)
        return {}

    def add_summary_warnings(self, rows: list[CatalogRow]) -> None:
        if self._stale_count:
            message = LazyText(
                "Stock cells not edited since the export are skipped, as their stock has moved since: {count}. "
                "To use them anyway, delete the export_mark column.",
                count=self._stale_count,
            )
            self._report.add_file_warning(message)
        # 1C exports zero stock as an empty cell.
        is_stock_list = self._report.format == "price_list" and "stock" in self._report.columns
        empty_cells = (row.stock is row.in_stock is None and not row.has_errors for row in rows)
        if is_stock_list and (empty_count := sum(empty_cells)):
            message = LazyText(
                "Empty stock cells: {count}. They are not taken for zero; write 0 where none is left.",
                count=empty_count,
            )
            self._report.add_file_warning(message)
