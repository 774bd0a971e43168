"""Brings a picture's values to 8 bits, so that what is in it can be seen."""

import array
import math
from typing import cast

from PIL import Image

SAMPLE = 256  # pixels on each side


def stretch_for(picture: Image.Image) -> tuple[float, float] | None:
    """The values to show as black and as white, if those of the mode would hide the picture."""
    if not _is_deep(picture):
        return None
    values = picture.convert("F")
    size = min(SAMPLE, values.width), min(SAMPLE, values.height)
    sample = array.array("f", values.resize(size, Image.Resampling.NEAREST).tobytes())
    ordered = sorted(filter(math.isfinite, sample)) or [0.0]
    stray = len(ordered) // 1000  # a dead pixel must not set the scale
    low, high = ordered[stray], ordered[-1 - stray]
    if low == high:  # a few stars on an even sky
        low, high = cast(tuple[float, float], values.getextrema())
    if not math.isfinite(high - low) or low == high:
        return None
    top = _white(picture, high)
    return None if 0 <= low <= high <= top and high - low >= 0.6 * top else (low, high)


def eight_bit(picture: Image.Image, stretch: tuple[float, float] | None) -> Image.Image:
    if _is_deep(picture):  # `convert` would clip these to white
        values = picture.convert("F")
        low, high = stretch or (0, _white(picture, cast(float, values.getextrema()[1])))
        scale = 255 / (high - low)
        return values.point(lambda value: value * scale + (0.5 - low * scale)).convert("L")
    mode = "L" if picture.mode in ("1", "L") else "RGB"
    if picture.has_transparency_data:
        mode = "RGBA"
    return picture if picture.mode == mode else picture.convert(mode)


def _is_deep(picture: Image.Image) -> bool:
    return picture.mode.startswith("I") or picture.mode == "F"


def _white(picture: Image.Image, brightest: float) -> float:
    """What white is by convention."""
    if picture.mode.startswith("I;16") or brightest > 255:
        return 65535
    return 255 if brightest > 1 else 1
