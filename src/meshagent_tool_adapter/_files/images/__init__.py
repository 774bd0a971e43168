"""Checks an image, and re-encodes it only if it cannot be sent as it is."""

import contextlib
import io
from typing import Any, NamedTuple

from PIL import ExifTags, Image

from ..._base.internal_chunks import Part
from ..._base.measure import Unset
from ..._base.options import Options
from ..._base.signatures import image_type
from ..._base.wire import MAX_IMAGE_BYTES, MAX_IMAGE_PATCHES, image_part
from ..file import MAX_SCANNED_PAGES, File
from ..unusable import Unusable
from . import bit_depth, png
from .scaling import EXIF_UPRIGHT, Limits, Size, encode, is_long, patches

SENDABLE = {"PNG": "image/png", "JPEG": "image/jpeg", "MPO": "image/jpeg", "WEBP": "image/webp"}
DAMAGED = "the image is damaged or cut off"

LARGEST_SCREEN = (3840, 2160)
MAX_PIXELS = 120_000_000
MAX_JPEG_PIXELS = 210_000_000  # A JPEG is decoded at a fraction of its size.
MAX_DECODED_PNG = 512 * 512  # Larger ones are checked by their checksums, at 1% of the cost.
MIN_SPACE = 100_000  # bytes; squeezed into less, a picture is of no use
SIGNATURE = 16  # bytes by which Pillow tells a format
TIFF_REDUCED_COPY_FLAG = 1
TURNS = range(2, 9)  # EXIF's orientations, other than upright

# Left out: EPS, which runs Ghostscript; formats that Pillow only recognises; and those that
# have no signature, and so match other data. HEIF is there if the host has registered a plugin.
_FORMATS = (
    "PNG JPEG WEBP GIF TIFF BMP AVIF HEIF ICO CUR ICNS JPEG2000 PPM PSD QOI DDS PCX DCX SGI SUN "
    "XBM XPM FITS BLP MSP FLI"
).split()


class _Prepared(NamedTuple):
    mime_type: str
    tiles: list[bytes]
    changes: list[str]  # The note lists these.


def read(file: File, options: Options) -> list[Part] | None:
    """Gives the image's parts, and a note if it was changed; None if the file is no image."""
    data = file.data
    signed = image_type(data)
    if signed == "image/png":
        whole = png.checked(data)
        if whole is None:
            raise Unusable(DAMAGED)
        data = whole
    picture = _identify(data, file.claimed)
    if picture is None:
        if signed == "image/heic":  # Pillow needs a plugin for it.
            return [file.unsupported(signed)]
        if signed:
            raise Unusable(DAMAGED)
        return None
    _admit(picture, options)
    _refuse_a_missing_end(picture)
    try:
        pages = _pages_of(picture)
        if len(pages) > 1:
            return _as_pages(file.name, picture, pages, options)
        mime_type, tiles, changes = _prepare(picture, data, options)
    except Unusable:
        raise
    except Exception as error:  # Each decoder has errors of its own.
        raise Unusable(DAMAGED) from error
    parts: list[Part] = [image_part(mime_type, tile) for tile in tiles]
    if changes:
        parts.append(f"{file.name}: {'; '.join(changes)}.")
    return parts


def _pages_of(picture: Any) -> list[int]:
    """Lists the frames that are a TIFF's pages, and not smaller copies of one."""
    if picture.format != "TIFF":
        return []
    pages = []
    for frame in range(picture.n_frames):
        picture.seek(frame)
        if not picture.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & TIFF_REDUCED_COPY_FLAG:
            pages.append(frame)
    picture.seek(0)
    return pages


def _as_pages(name: str, picture: Image.Image, pages: list[int], options: Options) -> list[Part]:
    """Gives one image for each of a scan's first pages, and a note."""
    count = min(len(pages), MAX_SCANNED_PAGES, options.slots)
    options = options._replace(max_image_tiles=1, space=options.space // count)
    if isinstance(options.max_image_patches, Unset):  # A scanned page is no screenshot.
        options = options._replace(max_image_patches=int(options.max_image_patches))
    parts: list[Part] = []
    for frame in pages[:count]:
        picture.seek(frame)
        _admit(picture, options._replace(space=MIN_SPACE))
        mime_type, (data,), _ = _prepare(picture, b"", options)
        parts.append(image_part(mime_type, data))
    which = "each is an image" if count == len(pages) else f"only the first {count} are sent"
    return [*parts, f"{name}: it has {len(pages)} pages, and {which}."]


def _identify(data: bytes, claimed: str) -> Image.Image | None:
    """Reads the header.

    `Image.open` would apply Pillow's process-wide pixel limit, which warns of a phone's photo.
    """
    Image.init()
    formats = [*_FORMATS, "TGA"] if claimed.endswith(("tga", "targa")) else _FORMATS
    for name in formats:
        factory, accepts = Image.OPEN.get(name, (None, None))
        with contextlib.suppress(Exception):
            if factory and (accepts is None or accepts(data[:SIGNATURE])):
                return factory(io.BytesIO(data), "")
    return None


def _admit(picture: Image.Image, options: Options) -> None:
    """Raises for a picture that cannot be sent, before any of it is decoded."""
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
    """Makes a cut-off picture fail. Under a host's `LOAD_TRUNCATED_IMAGES` it would end in grey."""
    source = picture.fp

    def read(size: int) -> bytes:
        data = source.read(size)
        if not data:
            raise EOFError
        return bytes(data)

    if picture.format in ("JPEG", "MPO", "GIF", "BMP", "TIFF"):
        picture.load_read = read


def _prepare(picture: Image.Image, data: bytes, options: Options) -> _Prepared:
    """Gives the image's own bytes if they will do, and otherwise encodes it anew."""
    limits = Limits(
        patches=_most_patches(picture.size, options),
        tiles=min(options.max_image_tiles, options.slots),
        space=options.space,
    )
    changes = []
    # A phone's MPO holds a depth map, a PSD its layers and a TIFF its pages, not an animation.
    if getattr(picture, "is_animated", False) and picture.format not in ("MPO", "PSD", "TIFF"):
        changes.append("only its first frame is shown")
    turn = _orientation(picture)
    if turn != EXIF_UPRIGHT:
        changes.append("set upright")
    stretch = bit_depth.stretch_for(picture)
    if stretch:
        changes.append("greys from {:g} to {:g} were stretched to black and white".format(*stretch))

    most_bytes = min(MAX_IMAGE_BYTES, limits.space)
    fits = patches(picture.size) <= limits.patches and len(data) <= most_bytes
    if fits and not changes and picture.format in SENDABLE:
        _check_that_it_decodes(picture)
        return _Prepared(SENDABLE[picture.format], [data], [])
    encoded = encode(picture, turn, stretch, limits)
    mime_type = SENDABLE[encoded.format]
    if mime_type != SENDABLE.get(picture.format or ""):
        changes.append(f"converted from {picture.format} to {encoded.format}")
    return _Prepared(mime_type, encoded.tiles, changes + encoded.changes)


def _most_patches(size: Size, options: Options) -> int:
    """Gives a picture's limit. A model clicks in a screenshot's pixels, so that keeps its size."""
    may_be_a_screenshot = patches(size) <= patches(LARGEST_SCREEN) and not is_long(size)
    if may_be_a_screenshot and isinstance(options.max_image_patches, Unset):
        return patches(size)
    return min(options.max_image_patches, MAX_IMAGE_PATCHES)


def _check_that_it_decodes(picture: Image.Image) -> None:
    if picture.format != "PNG" or picture.width * picture.height <= MAX_DECODED_PNG:
        picture.draft(None, (1, 1))  # A JPEG at 1/8 size still reads every byte.
        picture.load()


def _orientation(picture: Image.Image) -> int:
    """Gives the EXIF turn that is still to be made. The model sees no metadata."""
    if picture.format == "TIFF":  # Pillow turns these itself
        return EXIF_UPRIGHT
    if picture.format == "PNG" and "exif" not in picture.info:  # getexif would decode it
        return EXIF_UPRIGHT
    try:
        turn = picture.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Broken metadata does not spoil the picture.
        return EXIF_UPRIGHT
    return int(turn) if turn and turn in TURNS else EXIF_UPRIGHT
