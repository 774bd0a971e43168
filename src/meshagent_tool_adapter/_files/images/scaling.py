"""Brings a picture within the limits: as one image, or as tiles if it is long and holds text."""

import bisect
import io
import itertools
import math
from typing import NamedTuple

from PIL import ExifTags, Image, ImageOps

from ..._base.wire import MAX_IMAGE_BYTES
from .bit_depth import Stretch, eight_bit

PATCH = 32  # pixels on a side; a model pays for an image by these squares
MIN_ASPECT = 2.5  # A squarer picture is never tiled.
LEGIBLE = 0.75  # Small print can still be read at this share of its own size.
MARGIN = 0.9  # A picture with too many bytes is made this much smaller than should just fit.
REDUCING_GAP = 2  # Pillow first reduces quickly, to within this factor of the size
JPEG_QUALITY = 90
PNG_COMPRESSION = 3  # The highest level is 9. More takes much longer, and saves little.

EXIF_UPRIGHT = 1
FIRST_SIDEWAYS = 5  # From this orientation on, width and height are swapped.

# A picture is a photo if, on a small grid, its commonest tones cover little of it.
GRID = 64
COMMON_TONES = 6
MIN_BACKGROUND = 0.4

_PHOTO_FORMATS = ("JPEG", "MPO", "AVIF", "HEIF")

type Size = tuple[int, int]


class Limits(NamedTuple):
    patches: int  # the most patches in one tile
    tiles: int
    space: int  # the most bytes in all tiles


class Encoded(NamedTuple):
    format: str
    tiles: list[bytes]  # The tiles are in reading order.
    changes: list[str]  # what was done to the size


def encode(picture: Image.Image, turn: int, stretch: Stretch | None, limits: Limits) -> Encoded:
    """Encodes a picture upright, at the largest size that is within the limits."""
    original = picture.size
    is_lossy = picture.format in _PHOTO_FORMATS
    count = _load_for_tiles(picture, limits)
    size = _largest_size(original, limits.patches, count)
    profile = picture.info.get("icc_profile") if picture.mode in ("RGB", "RGBA", "P") else None
    pixels = eight_bit(picture, stretch)
    format = "JPEG" if is_lossy and pixels.mode != "RGBA" else "PNG"
    # Lanczos keeps print sharp. A photo gains nothing by it, for twice the time.
    sampling = Image.Resampling.HAMMING if is_lossy and count == 1 else Image.Resampling.LANCZOS
    while True:
        result = pixels.resize(size, sampling, reducing_gap=REDUCING_GAP)
        _set_upright(result, turn)
        tiles = [_saved(tile, format, profile) for tile in _tiles(result, count)]
        lengths = [len(tile) for tile in tiles]
        share_that_fits = min(MAX_IMAGE_BYTES / max(lengths), limits.space / sum(lengths))
        if share_that_fits >= 1:
            break
        profile = None  # The colour profile may be what is too large.
        fewer_patches = int(patches(size) / count * MARGIN * share_that_fits)
        size = _largest_size(original, max(1, fewer_patches), count)

    changes = []
    if size != original:
        width, height = original[::-1] if turn >= FIRST_SIDEWAYS else original
        changes.append(f"scaled from {width}x{height} to {result.width}x{result.height}")
    if count > 1:
        order = "top to bottom" if result.height > result.width else "left to right"
        changes.append(f"cut into {count} tiles, from {order}")
    return Encoded(format, tiles, changes)


def patches(size: Size) -> int:
    width, height = size
    return math.ceil(width / PATCH) * math.ceil(height / PATCH)


def _load_for_tiles(picture: Image.Image, limits: Limits) -> int:
    """Decodes the picture, no larger than is needed, and gives the number of its tiles."""
    count = 1 if _is_from_a_camera(picture) else _tile_count(picture.size, limits)
    # `draft` works only before `load`.
    picture.draft(None, _largest_size(picture.size, limits.patches, count))
    picture.load()
    return 1 if count > 1 and _is_photo(picture) else count


def _set_upright(picture: Image.Image, turn: int) -> None:
    picture.info = {}
    picture.getexif()[ExifTags.Base.Orientation] = turn
    ImageOps.exif_transpose(picture, in_place=True)


def _tile_count(size: Size, limits: Limits) -> int:
    """Gives the fewest tiles that keep the size, if one image would be too small to read."""
    if limits.tiles <= 1 or not is_long(size):
        return 1
    if max(_largest_size(size, limits.patches, 1)) >= LEGIBLE * max(size):
        return 1
    most = min(limits.tiles, limits.patches * PATCH)  # No tile may be thinner than a pixel.
    for count in range(2, most):
        if _largest_size(size, limits.patches, count) == size:
            return count
    return most


def is_long(size: Size) -> bool:
    return max(size) >= MIN_ASPECT * min(size)


def _is_from_a_camera(picture: Image.Image) -> bool:
    """Whether a long picture names its camera, and so is a panorama."""
    may_be = is_long(picture.size) and picture.format in (*_PHOTO_FORMATS, "WEBP")
    return may_be and ExifTags.Base.Make in picture.getexif()


def _is_photo(picture: Image.Image) -> bool:
    """Tells a panorama from a screenshot or a scan, which is mostly one background."""
    if picture.format not in (*_PHOTO_FORMATS, "WEBP"):
        return False
    tones = picture.resize((GRID, GRID), Image.Resampling.NEAREST).convert("L").histogram()
    background = sum(sorted(tones)[-COMMON_TONES:])
    return background < MIN_BACKGROUND * GRID * GRID


def _tiles(picture: Image.Image, count: int) -> list[Image.Image]:
    """Cuts a picture across its longer side, into equal parts."""
    if count == 1:
        return [picture]
    width, height = picture.size
    edges = [max(width, height) * number // count for number in range(count + 1)]
    if height > width:
        return [picture.crop((0, top, width, bottom)) for top, bottom in itertools.pairwise(edges)]
    return [picture.crop((left, 0, right, height)) for left, right in itertools.pairwise(edges)]


def _saved(picture: Image.Image, format: str, profile: bytes | None) -> bytes:
    buffer = io.BytesIO()
    picture.save(
        buffer, format, quality=JPEG_QUALITY, compress_level=PNG_COMPRESSION, icc_profile=profile
    )
    return buffer.getvalue()


def _largest_size(size: Size, max_patches: int, tiles: int) -> Size:
    """Finds the largest size of the same shape at which no tile costs more patches."""
    width, height = size
    longest = max(size)

    def scaled(side: int) -> Size:
        return max(1, round(width * side / longest)), max(1, round(height * side / longest))

    def cost(side: int) -> int:
        return patches((min(scaled(side)), math.ceil(side / tiles)))

    return scaled(bisect.bisect_right(range(1, longest + 1), max_patches, key=cost))
