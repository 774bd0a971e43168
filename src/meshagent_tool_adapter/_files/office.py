"""Recognises the office documents that the API takes, and checks them cheaply."""

import io
import re
import struct
import zipfile

from .kinds import File, Unusable

_OPEN_XML = "application/vnd.openxmlformats-officedocument"
TYPES = {
    "docx": f"{_OPEN_XML}.wordprocessingml.document",
    "xlsx": f"{_OPEN_XML}.spreadsheetml.sheet",
    "pptx": f"{_OPEN_XML}.presentationml.presentation",
    "odt": "application/vnd.oasis.opendocument.text",
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "ppt": "application/vnd.ms-powerpoint",
    "rtf": "application/rtf",
    "pages": "application/vnd.apple.pages",
    "key": "application/vnd.apple.keynote",
    "numbers": "application/vnd.apple.iwork",
}
MAX_UNPACKED = 100_000_000  # bytes; beyond this, only the archive's directory is checked

_MAIN_PARTS = {
    "docx": re.compile(r"word/document\d*\.xml"),
    "xlsx": re.compile(r"xl/workbook\.xml"),
    "pptx": re.compile(r"ppt/presentation\.xml"),
}
_STREAMS = {"doc": "WordDocument", "xls": "Workbook", "ppt": "PowerPoint Document"}
_DAMAGED = "the document is damaged or cut off"
_LOCKED = "the document needs a password"


def identify(file: File) -> str | None:
    """The document's proper extension, or None if it is no office document."""
    suffix = file.name.rpartition(".")[2].lower()
    labelled = (extension for extension, mime_type in TYPES.items() if mime_type == file.claimed)
    claimed = next(labelled, suffix if suffix in TYPES else None)
    if file.data.startswith(b"PK\x03\x04"):
        return _zipped(file.data, claimed)
    if file.data.startswith(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"):
        return _compound(file.data, claimed) if claimed or suffix != "msg" else None
    if file.data.startswith(b"{\\rtf"):
        if not file.data.rstrip(b"\0 \t\r\n").endswith(b"}"):
            raise Unusable(_DAMAGED)
        return "rtf"
    return None


def _zipped(data: bytes, claimed: str | None) -> str | None:
    extension = claimed
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if (extension := _by_members(archive, claimed)) is None:
                return None
            members = archive.infolist()
            if any(member.flag_bits & 1 for member in members) or (
                b"encryption-data" in _start_of(archive, "META-INF/manifest.xml")
            ):
                raise Unusable(_LOCKED)
            if sum(member.file_size for member in members) <= MAX_UNPACKED and archive.testzip():
                raise Unusable(_DAMAGED)
            return extension
    except Unusable:
        raise
    except Exception as error:  # zipfile and zlib have many
        if extension is None:
            return None
        raise Unusable(_DAMAGED) from error


def _by_members(archive: zipfile.ZipFile, claimed: str | None) -> str | None:
    names = archive.namelist()
    for extension, main_part in _MAIN_PARTS.items():
        if any(map(main_part.fullmatch, names)):
            return extension
    if _start_of(archive, "mimetype").strip() == TYPES["odt"].encode():
        return "odt"
    return claimed if claimed in ("pages", "key", "numbers") else None


def _start_of(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        return b""
    with archive.open(name) as member:
        return member.read(65536)


def _compound(data: bytes, claimed: str | None) -> str | None:
    """Office 97-2003 files, and the wrapper around a locked newer one."""
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise Unusable(_LOCKED)
    found = [kind for kind, stream in _STREAMS.items() if f"{stream}\0".encode("utf-16-le") in data]
    # One document may embed another, so the claim settles a tie.
    extension = claimed if claimed in (found or _STREAMS) else next(iter(found), None)
    if extension and not _holds_its_tables(data):
        raise Unusable(_DAMAGED)
    return extension


def _holds_its_tables(data: bytes) -> bool:
    """Whether the directory and allocation tables that the header lists lie inside the file."""
    if len(data) < 512:
        return False
    shift, directory = struct.unpack_from("<H16xi", data, 30)
    last: int = max(directory, *struct.unpack_from("<109i", data, 76))
    return bool((last + 1) << shift < len(data))
