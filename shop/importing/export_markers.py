"""Distinguishes an edited stock cell from one that is unchanged since the export.

Each exported row has a marker with the export id and the exported stock. Applying an edited cell stores a marker in
`variants.counted_from`, so importing the same sheet again does not repeat the count.
"""

SOLD_OUT = "sold_out"  # a `counted_from` value: the stock is 0 only because a file reported "out of stock"


def build_export_marker(export_id: str, stock: int | None) -> str:
    return f"x{export_id}_{'' if stock is None else stock}"


def is_stock_edited(marker: str, stock: int, counted_from: str) -> bool:
    is_same_export = counted_from.partition("_")[0] == marker.partition("_")[0]
    return build_applied_marker(marker, stock) != (counted_from if is_same_export else marker)


def build_applied_marker(marker: str, stock: int) -> str:
    return f"{marker.partition('_')[0]}_{stock}"
