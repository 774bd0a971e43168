"""Unpacks a zipped document within a limit, and packs it again for its reader.

The reader then gets exactly what was checked, and none of the pictures.
"""

import io
import re
import zipfile

from .unusable import DAMAGED, Unusable

MAX_UNPACKED = 400_000_000  # bytes, without pictures and other media
MAX_MEMBERS = 50_000
PIECE = 1 << 20

_MEDIA = re.compile(
    r"\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|wdp|webp|mp[34]|m4[av]|wav|mov|wmv|avi|[ot]tf)$"
)


def unpacked(data: bytes, only: str = "") -> dict[str, bytes]:
    """Gives a document's parts by their names, without its media. Each name must hold `only`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            wanted = [member for member in members if not _MEDIA.search(member.filename.lower())]
            wanted = [member for member in wanted if only in member.filename]
            size = sum(member.file_size for member in wanted)
            if size > MAX_UNPACKED or len(members) > MAX_MEMBERS:
                limits = f"{MAX_UNPACKED // 10**6} MB in {MAX_MEMBERS} parts"
                raise Unusable(f"unpacked, the document is too large (the limit is {limits})")
            return {m.filename.replace("\\", "/"): _read(archive, m) for m in wanted}
    except Unusable:
        raise
    except Exception as error:  # zipfile and zlib raise many types.
        raise Unusable(DAMAGED) from error


def packed(members: dict[str, bytes]) -> bytes:
    """Makes an archive of the parts, without compression."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Reads in pieces. A plain `read` inflates all there is, whatever size the archive states."""
    with archive.open(member) as stream:
        return b"".join(iter(lambda: stream.read(PIECE), b""))
