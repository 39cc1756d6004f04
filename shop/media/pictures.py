"""Re-encodes pictures, so that only pixels are served, without embedded scripts or location metadata."""

import warnings
from io import BytesIO

from PIL import Image, ImageOps

from shop.core.errors import InvalidArgumentError
from shop.i18n import LazyText

MAX_MEGAPIXELS = 50
MAX_SIDE_PIXELS = {"full": 1600, "card": 480}
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_MEGAPIXELS is lower


def encode_sizes(data: bytes) -> dict[str, bytes]:
    """Return WebP data by size name, largest first. A small picture is not upscaled."""
    picture, encoded = _decode_picture(data), {}
    for size, side in MAX_SIDE_PIXELS.items():
        picture.thumbnail((side, side))
        picture.save(file := BytesIO(), "WEBP", quality=82, method=2)
        encoded[size] = file.getvalue()
    return encoded


def _decode_picture(data: bytes) -> Image.Image:
    try:
        picture = Image.open(BytesIO(data), formats=_FORMATS)
        if picture.width * picture.height > MAX_MEGAPIXELS * 1_000_000:  # read from the header, before decoding
            raise Image.DecompressionBombError
        picture.draft(None, (MAX_SIDE_PIXELS["full"], MAX_SIDE_PIXELS["full"]))
        ImageOps.exif_transpose(picture, in_place=True)
        mode = "RGBA" if picture.has_transparency_data else "RGB"
        return picture if picture.mode == mode else picture.convert(mode)
    except Image.DecompressionBombError:
        raise InvalidArgumentError(
            LazyText("The picture is larger than {count} megapixels.", count=MAX_MEGAPIXELS)
        ) from None
    except (OSError, ValueError, SyntaxError, RuntimeError) as error:
        raise InvalidArgumentError(
            LazyText("This is not a JPEG, PNG, WebP, AVIF or GIF picture, or it is damaged.")
        ) from error
