"""Brings a picture's values to 8 bits, so that what is in it can be seen."""

import array
import math
from typing import NamedTuple, cast

from PIL import Image

SAMPLE = 256  # pixels on each side
STRAY = 1000  # One pixel in so many is overlooked at each end, so that a dead one sets no scale.
MIN_RANGE = 0.6  # A picture that uses less than this share of the mode's range looks flat.
WHITE = 255
WHITE_IN_16_BITS = 65_535


class Stretch(NamedTuple):
    """The values to show as black and as white."""

    low: float
    high: float


def stretch_for(picture: Image.Image) -> Stretch | None:
    """Chooses a black and a white, if those of the mode would hide the picture."""
    if not _is_deep(picture):
        return None
    values = picture.convert("F")
    size = min(SAMPLE, values.width), min(SAMPLE, values.height)
    sample = array.array("f", values.resize(size, Image.Resampling.NEAREST).tobytes())
    ordered = sorted(filter(math.isfinite, sample)) or [0.0]
    stray = len(ordered) // STRAY
    low, high = ordered[stray], ordered[-1 - stray]
    if low == high:  # The picture may be a few stars on an even sky.
        low, high = cast(tuple[float, float], values.getextrema())
    if not math.isfinite(high - low) or low == high:
        return None
    top = _white(picture, high)
    is_visible = 0 <= low <= high <= top and high - low >= MIN_RANGE * top
    return None if is_visible else Stretch(low, high)


def eight_bit(picture: Image.Image, stretch: Stretch | None) -> Image.Image:
    """Gives the picture as greys, RGB or RGBA."""
    if _is_deep(picture):  # `convert` would clip these to white
        values = picture.convert("F")
        low, high = stretch or (0, _white(picture, cast(float, values.getextrema()[1])))
        scale = WHITE / (high - low)
        offset = 0.5 - low * scale  # The half rounds, where `convert` would truncate.
        return values.point(lambda value: value * scale + offset).convert("L")
    mode = "L" if picture.mode in ("1", "L") else "RGB"
    if picture.has_transparency_data:
        mode = "RGBA"
    return picture if picture.mode == mode else picture.convert(mode)


def _is_deep(picture: Image.Image) -> bool:
    return picture.mode.startswith("I") or picture.mode == "F"


def _white(picture: Image.Image, brightest: float) -> float:
    """Gives the value that is white by convention: 65,535, 255 or 1."""
    if picture.mode.startswith("I;16") or brightest > WHITE:
        return WHITE_IN_16_BITS
    return WHITE if brightest > 1 else 1
