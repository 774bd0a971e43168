"""Checks an image, and re-encodes it only if it cannot be sent as it is."""

import bisect
import contextlib
import io
import math
from typing import cast

from PIL import ExifTags, Image, ImageOps
from PIL.PngImagePlugin import PngImageFile

from .kinds import File, Unusable

SENDABLE = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "WEBP": "image/webp"}
DAMAGED = "the image is damaged or cut off"

MAX_PIXELS = 120_000_000
MAX_JPEG_PIXELS = 210_000_000  # a JPEG is decoded at a fraction of its size
MAX_DECODED_PNG = 512 * 512  # larger ones are checked by their checksums, at 1% of the cost

# Left out: EPS, which runs Ghostscript; formats that Pillow only recognises; and those that
# have no signature, and so match other data. HEIF is there if the host has registered a plugin.
_FORMATS = (
    "PNG JPEG WEBP GIF TIFF BMP AVIF HEIF ICO CUR ICNS JPEG2000 PPM PSD QOI DDS PCX DCX SGI SUN "
    "XBM XPM FITS BLP MSP FLI"
).split()
_PHOTOS = ("JPEG", "MPO", "AVIF", "HEIF")


def identify(file: File) -> Image.Image | None:
    """Reads the header.

    `Image.open` would apply Pillow's process-wide pixel limit, which warns of a phone's photo.
    """
    Image.init()
    for name in [*_FORMATS, "TGA"] if file.claimed.endswith(("tga", "targa")) else _FORMATS:
        factory, accepts = Image.OPEN.get(name, (None, None))
        with contextlib.suppress(Exception):
            if factory and (accepts is None or accepts(file.data[:16])):
                return factory(io.BytesIO(file.data), "")
    return None


def prepare(
    file: File, picture: Image.Image, max_patches: int, max_bytes: int
) -> tuple[str, bytes, list[str]]:
    """Returns the type and bytes to send, and what was changed."""
    limit = MAX_JPEG_PIXELS if picture.format in ("JPEG", "MPO") else MAX_PIXELS
    if picture.width * picture.height > limit:
        size = f"{picture.width}x{picture.height}"
        raise Unusable(
            f"at {size} pixels it is too large (the limit is {limit // 10**6} megapixels)"
        )
    try:
        # A phone's MPO holds a depth map and a PSD its layers, not an animation.
        frames = getattr(picture, "is_animated", False) and picture.format not in ("MPO", "PSD")
        changes = ["only its first frame is shown"] if frames else []
        turn = _orientation(picture)
        if turn != 1:
            changes.append("set upright")
        fits = _patches(picture.size) <= max_patches and len(file.data) <= max_bytes
        if fits and not changes and picture.format in SENDABLE:
            _check(picture, file)
            return SENDABLE[picture.format], file.data, []
        format, data, resized = _encode(picture, turn, max_patches, max_bytes)
    except Exception as error:  # each decoder has errors of its own
        raise Unusable(DAMAGED) from error
    if SENDABLE[format] != SENDABLE.get(picture.format or ""):
        changes.append(f"converted from {picture.format} to {format}")
    return SENDABLE[format], data, changes + resized


def _orientation(picture: Image.Image) -> int:
    """The EXIF turn still to be made. The model sees no metadata."""
    if picture.format == "TIFF":  # Pillow turns these itself
        return 1
    if picture.format == "PNG" and "exif" not in picture.info:  # getexif would decode it
        return 1
    try:
        turn = picture.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # broken metadata does not spoil the picture
        return 1
    return int(turn) if turn and turn in range(2, 9) else 1


def _check(picture: Image.Image, file: File) -> None:
    if picture.format == "PNG":
        picture.verify()
        if picture.width * picture.height <= MAX_DECODED_PNG:
            PngImageFile(io.BytesIO(file.data)).load()
    else:
        picture.draft(None, (1, 1))  # a JPEG at 1/8 size still reads every byte
        picture.load()


def _encode(
    picture: Image.Image, turn: int, max_patches: int, max_bytes: int
) -> tuple[str, bytes, list[str]]:
    original, photo = picture.size, picture.format in _PHOTOS
    size = _largest_size(original, max_patches)
    picture.draft(None, size)
    picture.load()
    profile = picture.info.get("icc_profile") if picture.mode in ("RGB", "RGBA", "P") else None
    pixels = _eight_bit(picture)
    format = "JPEG" if photo and pixels.mode != "RGBA" else "PNG"
    while True:
        result = pixels.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
        result.info = {}
        result.getexif()[ExifTags.Base.Orientation] = turn
        ImageOps.exif_transpose(result, in_place=True)
        buffer = io.BytesIO()
        result.save(buffer, format, quality=90, compress_level=3, icc_profile=profile)
        if buffer.tell() <= max_bytes:
            break
        profile = None  # it may be what is too large
        size = _largest_size(
            original, max(1, int(_patches(size) * 0.9 * max_bytes / buffer.tell()))
        )
    if size == original:
        return format, buffer.getvalue(), []
    before = "{}x{}".format(*(original[::-1] if turn >= 5 else original))
    return format, buffer.getvalue(), [f"scaled from {before} to {result.width}x{result.height}"]


def _eight_bit(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I") or picture.mode == "F":
        return _tones(picture)
    mode = "L" if picture.mode in ("1", "L") else "RGB"
    if picture.has_transparency_data:
        mode = "RGBA"
    return picture if picture.mode == mode else picture.convert(mode)


def _tones(picture: Image.Image) -> Image.Image:
    """Scales deep greys to 8 bits. `convert` would clip them to white."""
    values = picture.convert("F")
    low, high = cast(tuple[float, float], values.getextrema())
    ranges = (65535,) if picture.mode.startswith("I;16") else (1, 255, 65535)
    if low >= 0 and high <= 65535:
        low, high = 0, next(top for top in ranges if high <= top)
    scale = 255 / ((high - low) or 1)
    return values.point(lambda value: value * scale + (0.5 - low * scale)).convert("L")


def _patches(size: tuple[int, int]) -> int:
    return math.ceil(size[0] / 32) * math.ceil(size[1] / 32)


def _largest_size(size: tuple[int, int], max_patches: int) -> tuple[int, int]:
    """The largest size of the same shape that costs no more patches."""
    longest = max(size)

    def scaled(side: int) -> tuple[int, int]:
        return max(1, round(size[0] * side / longest)), max(1, round(size[1] * side / longest))

    sides = range(1, longest + 1)
    return scaled(bisect.bisect_right(sides, max_patches, key=lambda side: _patches(scaled(side))))
