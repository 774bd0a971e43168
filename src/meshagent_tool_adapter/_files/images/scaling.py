"""Brings a picture within the limits: as one image, or as tiles if it is long and holds text."""

import bisect
import io
import itertools
import math

from PIL import ExifTags, Image, ImageOps

from ..._base.wire import MAX_IMAGE_BYTES
from .bit_depth import eight_bit

MIN_ASPECT = 2.5  # a squarer picture is never tiled
LEGIBLE = 0.75  # of its own size, at which small print can still be read

_PHOTO_FORMATS = ("JPEG", "MPO", "AVIF", "HEIF")

type Size = tuple[int, int]


def encode(
    picture: Image.Image,
    turn: int,
    stretch: tuple[float, float] | None,
    max_patches: int,
    max_tiles: int,
    space: int,
) -> tuple[str, list[bytes], list[str]]:
    """Returns the format, the tiles in order, and what was done to the size."""
    original, lossy = picture.size, picture.format in _PHOTO_FORMATS
    count = 1 if _is_from_a_camera(picture) else _tile_count(original, max_patches, max_tiles)
    picture.draft(None, _largest_size(original, max_patches, count))  # of no effect once loaded
    picture.load()
    count = 1 if count > 1 and _is_photo(picture) else count
    size = _largest_size(original, max_patches, count)
    profile = picture.info.get("icc_profile") if picture.mode in ("RGB", "RGBA", "P") else None
    pixels = eight_bit(picture, stretch)
    format = "JPEG" if lossy and pixels.mode != "RGBA" else "PNG"
    # Lanczos keeps print sharp. A photo gains nothing by it, for twice the time.
    sampling = Image.Resampling.HAMMING if lossy and count == 1 else Image.Resampling.LANCZOS
    while True:
        result = pixels.resize(size, sampling, reducing_gap=2)
        result.info = {}
        result.getexif()[ExifTags.Base.Orientation] = turn
        ImageOps.exif_transpose(result, in_place=True)
        tiles = [_saved(tile, format, profile) for tile in _tiles(result, count)]
        room = min(MAX_IMAGE_BYTES / max(map(len, tiles)), space / sum(map(len, tiles)))
        if room >= 1:
            break
        profile = None  # it may be what is too large
        size = _largest_size(original, max(1, int(patches(size) / count * 0.9 * room)), count)
    before = "{}x{}".format(*(original[::-1] if turn >= 5 else original))
    changes = [f"scaled from {before} to {result.width}x{result.height}"] * (size != original)
    if count > 1:
        order = "top to bottom" if result.height > result.width else "left to right"
        changes.append(f"cut into {count} tiles, from {order}")
    return format, tiles, changes


def patches(size: Size) -> int:
    return math.ceil(size[0] / 32) * math.ceil(size[1] / 32)


def _tile_count(size: Size, max_patches: int, max_tiles: int) -> int:
    """As few as keep it at its own size, if one image would be too small to read."""
    if max_tiles < 2 or max(size) < MIN_ASPECT * min(size):
        return 1
    if max(_largest_size(size, max_patches, 1)) >= LEGIBLE * max(size):
        return 1
    counts = range(2, min(max_tiles, max_patches * 32) + 1)
    return next((n for n in counts if _largest_size(size, max_patches, n) == size), counts[-1])


def _is_from_a_camera(picture: Image.Image) -> bool:
    is_long = max(picture.size) >= MIN_ASPECT * min(picture.size)
    may_be = is_long and picture.format in (*_PHOTO_FORMATS, "WEBP")
    return may_be and ExifTags.Base.Make in picture.getexif()


def _is_photo(picture: Image.Image) -> bool:
    """A screenshot or a scan saved as JPEG is mostly one background; a panorama is not."""
    if picture.format not in (*_PHOTO_FORMATS, "WEBP"):
        return False
    tones = picture.resize((64, 64), Image.Resampling.NEAREST).convert("L").histogram()
    return sum(sorted(tones)[-6:]) < 0.4 * 64 * 64


def _tiles(picture: Image.Image, count: int) -> list[Image.Image]:
    if count == 1:
        return [picture]
    width, height = picture.size
    edges = itertools.pairwise(max(width, height) * n // count for n in range(count + 1))
    boxes = ((0, a, width, b) if height > width else (a, 0, b, height) for a, b in edges)
    return [picture.crop(box) for box in boxes]


def _saved(picture: Image.Image, format: str, profile: bytes | None) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, format, quality=90, compress_level=3, icc_profile=profile)
    return buffer.getvalue()


def _largest_size(size: Size, max_patches: int, tiles: int) -> Size:
    """The largest size of the same shape at which no tile costs more patches."""
    longest = max(size)

    def scaled(side: int) -> Size:
        return max(1, round(size[0] * side / longest)), max(1, round(size[1] * side / longest))

    def cost(side: int) -> int:
        return patches((min(scaled(side)), math.ceil(side / tiles)))

    return scaled(bisect.bisect_right(range(1, longest + 1), max_patches, key=cost))
