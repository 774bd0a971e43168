"""Checks an image, and re-encodes it only if it cannot be sent as it is."""

import contextlib
import io
from typing import Any

from PIL import ExifTags, Image

from ..._base.model import Options, Part
from ..._base.signatures import image_type
from ..._base.wire import MAX_IMAGE_BYTES, MAX_IMAGE_PATCHES, image_part
from ..file import File
from ..kinds import Unusable
from . import bit_depth, png
from .scaling import encode, patches

SENDABLE = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "WEBP": "image/webp"}
DAMAGED = "the image is damaged or cut off"

MAX_PIXELS = 120_000_000
MAX_JPEG_PIXELS = 210_000_000  # a JPEG is decoded at a fraction of its size
MAX_DECODED_PNG = 512 * 512  # larger ones are checked by their checksums, at 1% of the cost
MIN_SPACE = 100_000  # bytes; squeezed into less, a picture is of no use

# Left out: EPS, which runs Ghostscript; formats that Pillow only recognises; and those that
# have no signature, and so match other data. HEIF is there if the host has registered a plugin.
_FORMATS = (
    "PNG JPEG WEBP GIF TIFF BMP AVIF HEIF ICO CUR ICNS JPEG2000 PPM PSD QOI DDS PCX DCX SGI SUN "
    "XBM XPM FITS BLP MSP FLI"
).split()


def read(file: File, options: Options) -> list[Part] | None:
    data = file.data
    if (signed := image_type(data)) == "image/png":
        if (whole := png.checked(data)) is None:
            raise Unusable(DAMAGED)
        data = whole
    picture = _identify(data, file.claimed)
    if picture is None:
        if signed == "image/heic":  # needs a Pillow plugin
            return [file.unsupported(signed)]
        if signed:
            raise Unusable(DAMAGED)
        return None
    _admit(picture, options)
    _refuse_a_missing_end(picture)
    try:
        mime_type, tiles, changes = _prepare(picture, data, options)
    except Exception as error:  # each decoder has errors of its own
        raise Unusable(DAMAGED) from error
    parts: list[Part] = [image_part(mime_type, tile) for tile in tiles]
    return [*parts, f"{file.name}: {'; '.join(changes)}."] if changes else parts


def _identify(data: bytes, claimed: str) -> Image.Image | None:
    """Reads the header.

    `Image.open` would apply Pillow's process-wide pixel limit, which warns of a phone's photo.
    """
    Image.init()
    for name in [*_FORMATS, "TGA"] if claimed.endswith(("tga", "targa")) else _FORMATS:
        factory, accepts = Image.OPEN.get(name, (None, None))
        with contextlib.suppress(Exception):
            if factory and (accepts is None or accepts(data[:16])):
                return factory(io.BytesIO(data), "")
    return None


def _admit(picture: Image.Image, options: Options) -> None:
    size = f"{picture.width}x{picture.height}"
    if not options.supports_images:
        raise Unusable(f"it is an image ({size}), and this model takes no images")
    if options.space < MIN_SPACE:
        raise Unusable("this output holds no more attachments")
    limit = MAX_JPEG_PIXELS if picture.format in ("JPEG", "MPO") else MAX_PIXELS
    if picture.width * picture.height > limit:
        most = f"{limit // 10**6} megapixels"
        raise Unusable(f"at {size} pixels it is too large (the limit is {most})")


def _refuse_a_missing_end(picture: Any) -> None:
    """Pillow would fill it with grey, if the host has set `LOAD_TRUNCATED_IMAGES`."""
    source = picture.fp

    def read(size: int) -> bytes:
        if not (data := source.read(size)):
            raise EOFError
        return bytes(data)

    if picture.format in ("JPEG", "MPO", "GIF", "BMP", "TIFF"):
        picture.load_read = read


def _prepare(
    picture: Image.Image, data: bytes, options: Options
) -> tuple[str, list[bytes], list[str]]:
    """Returns the type and bytes to send, and what was changed."""
    max_patches = min(options.max_image_patches, MAX_IMAGE_PATCHES)
    # A phone's MPO holds a depth map and a PSD its layers, not an animation.
    frames = getattr(picture, "is_animated", False) and picture.format not in ("MPO", "PSD")
    changes = ["only its first frame is shown"] if frames else []
    turn = _orientation(picture)
    changes += ["set upright"] if turn != 1 else []
    stretch = bit_depth.stretch_for(picture)
    if stretch:
        changes.append("greys from {:g} to {:g} were stretched to black and white".format(*stretch))
    fits = patches(picture.size) <= max_patches and len(data) <= min(MAX_IMAGE_BYTES, options.space)
    if fits and not changes and picture.format in SENDABLE:
        if picture.format != "PNG" or picture.width * picture.height <= MAX_DECODED_PNG:
            picture.draft(None, (1, 1))  # a JPEG at 1/8 size still reads every byte
            picture.load()
        return SENDABLE[picture.format], [data], []
    max_tiles = min(options.max_image_tiles, options.slots)
    format, tiles, resized = encode(picture, turn, stretch, max_patches, max_tiles, options.space)
    if SENDABLE[format] != SENDABLE.get(picture.format or ""):
        changes.append(f"converted from {picture.format} to {format}")
    return SENDABLE[format], tiles, changes + resized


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
