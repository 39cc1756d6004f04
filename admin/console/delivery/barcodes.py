"""Renders an order number as a Code 128 barcode in SVG."""

import re

from markupsafe import Markup

_QUIET_ZONE_WIDTH = 10  # modules on each side, required by the standard


def render_barcode(number: int) -> Markup:
    from barcode import Code128  # slow to import

    modules = Code128(str(number)).build()[0]
    bars = "".join(
        f"M{bar.start() + _QUIET_ZONE_WIDTH} 0h{len(bar[0])}v1h-{len(bar[0])}z" for bar in re.finditer("1+", modules)
    )
    return Markup(
        '<svg class="barcode" viewBox="0 0 {} 1" preserveAspectRatio="none" role="img" aria-label="{}">'
        '<path d="{}"/></svg>'
    ).format(len(modules) + 2 * _QUIET_ZONE_WIDTH, number, bars)
