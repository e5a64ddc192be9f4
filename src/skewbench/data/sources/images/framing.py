"""Turn a camera's file into a small square image."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

_DECODED_SIDE = 1024


def decode(content: bytes) -> Image.Image:
    image: Image.Image = Image.open(BytesIO(content))
    image.draft("RGB", (_DECODED_SIDE, _DECODED_SIDE))  # lets JPEG skip most of its work
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # converting would clip all but the darkest values
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGB")


def crop_margins(image: Image.Image) -> Image.Image:
    """Cut off the dark rows and columns at the edges. An image with no such frame stays whole."""
    brightness = np.asarray(image).max(axis=2)
    is_lit = brightness > max(10, 0.1 * np.percentile(brightness[::4, ::4], 90))
    # A share of each line must be lit, so that specks and small captions do not count.
    columns = np.flatnonzero(is_lit.mean(axis=0) > 0.05)
    rows = np.flatnonzero(is_lit.mean(axis=1) > 0.05)
    if min(len(rows), len(columns)) < min(image.size) / 4:
        return image
    return image.crop((int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1))


def square(image: Image.Image, side: int) -> Image.Image:
    """Resize, and pad with black rather than distort."""
    longest = max(image.size)
    size = (
        max(1, round(image.width * side / longest)),
        max(1, round(image.height * side / longest)),
    )
    canvas = Image.new("RGB", (side, side))
    corner = ((side - size[0]) // 2, (side - size[1]) // 2)
    canvas.paste(image.resize(size, Image.Resampling.BICUBIC), corner)
    return canvas
