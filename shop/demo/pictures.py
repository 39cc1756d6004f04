"""Renders sample pictures: a file of `drawings/` inserted into `stage.svg`, with the colours of one palette."""

from pathlib import Path
from string import Template
from typing import NamedTuple

from PIL import ImageColor
from resvg import render, usvg

ASSET_DIRECTORY = Path(__file__).parent
SIZE_PIXELS = 480  # the media store's card size; 600 would take twice as long to load
IDENTITY_TRANSFORM = (1, 0, 0, 0, 1, 0)
HIGHLIGHT_COLOUR = "#ffffff"
SHADOW_COLOUR = "#171a2e"


class Palette(NamedTuple):
    main: str
    accent: str
    backdrop: str


# Backdrops are darker than white, to limit contrast in a dark theme and stay visible in a light one.
PALETTES = {
    "black": Palette("#363a45", "#e2b25c", "#ddd6cc"),
    "white": Palette("#f3f2ef", "#4a90dd", "#bfd0dc"),
    "grey": Palette("#8d96a3", "#f08a4b", "#d9dde3"),
    "beige": Palette("#dcc19c", "#8a5a3a", "#cdd8cd"),
    "brown": Palette("#96603c", "#f0cf9a", "#ead9c4"),
    "red": Palette("#d9453f", "#f7c548", "#f1d5cd"),
    "wine": Palette("#922c45", "#eebb62", "#ead2d2"),
    "pink": Palette("#ec93aa", "#a83c62", "#f2dcdc"),
    "orange": Palette("#ee8a3c", "#2d5f8f", "#f3dec3"),
    "yellow": Palette("#f2bf3f", "#d9453f", "#cfdfe0"),
    "green": Palette("#3a8466", "#f2c661", "#d2e2d2"),
    "teal": Palette("#25a0a3", "#f7c548", "#cbe4e1"),
    "sky": Palette("#7db4e3", "#f7c548", "#d5e2ee"),
    "blue": Palette("#3468bd", "#f5a54a", "#d0dcef"),
    "navy": Palette("#27407c", "#e2b25c", "#d3d9e8"),
    "violet": Palette("#8468c4", "#f7c548", "#dfd8ee"),
}


def render_picture(name: str) -> bytes:
    """Return a square PNG. `name` is `drawing:palette`, such as `kettle:red`."""
    drawing, colour = name.split(":")
    palette = PALETTES[colour]
    svg = Template((ASSET_DIRECTORY / "stage.svg").read_text()).substitute(
        palette._asdict(),
        side=SIZE_PIXELS,
        lit=_interpolate_colour(palette.main, HIGHLIGHT_COLOUR, 0.2),
        tint=_interpolate_colour(palette.main, HIGHLIGHT_COLOUR, 0.5),
        shade=_interpolate_colour(palette.main, SHADOW_COLOUR, 0.2),
        deep=_interpolate_colour(palette.main, SHADOW_COLOUR, 0.42),
        drawing=(ASSET_DIRECTORY / "drawings" / f"{drawing}.svg").read_text(),
    )
    return render(usvg.Tree.from_str(svg, usvg.Options.default()), IDENTITY_TRANSFORM)


def _interpolate_colour(colour: str, target_colour: str, fraction: float) -> str:
    channels = zip(ImageColor.getrgb(colour), ImageColor.getrgb(target_colour), strict=True)
    return "#" + bytes(round(start + (end - start) * fraction) for start, end in channels).hex()
