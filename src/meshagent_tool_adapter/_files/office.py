"""Recognises office documents, and checks cheaply whether they are whole."""

import io
import re
import struct
import zipfile

from .kinds import Unusable

_OPEN_XML = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
TYPES = {
    "docx": f"{_OPEN_XML}.wordprocessingml.document",
    "xlsx": f"{_OPEN_XML}.spreadsheetml.sheet",
    "pptx": f"{_OPEN_XML}.presentationml.presentation",
    "odt": f"{_OPEN_DOCUMENT}.text",
    "ods": f"{_OPEN_DOCUMENT}.spreadsheet",
    "odp": f"{_OPEN_DOCUMENT}.presentation",
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "xlsb": "application/vnd.ms-excel.sheet.binary.macroenabled.12",
    "ppt": "application/vnd.ms-powerpoint",
    "rtf": "application/rtf",
    "epub": "application/epub+zip",
    "pages": "application/vnd.apple.pages",
    "key": "application/vnd.apple.keynote",
}
WORKBOOKS = frozenset({"xlsx", "xls", "xlsb", "ods"})
DOCUMENTS = frozenset(TYPES) - WORKBOOKS
NOT_TAKEN = frozenset({"ods", "odp", "xlsb", "epub"})  # by the API

DAMAGED = "the document is damaged or cut off"
LOCKED = "the document needs a password"
MAX_CHECKED = 100_000_000  # bytes, unpacked; beyond this, only the archive's directory is checked

MAX_START = 65_536  # bytes that are read of a member that only says what the document is

_ENCRYPTED = 1  # among a zip member's flags
# An Office 97 file's header: its sectors' size as a power of two, the number of allocation tables,
# and the directory's sector. Then come the sectors of the first tables.
_HEADER = struct.Struct("<30xH12xIi24x109i")
_ZIP = b"PK\x03\x04"
_COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_MAIN_PARTS = {
    "docx": re.compile(r"word/document\d*\.xml"),
    "xlsx": re.compile(r"xl/workbook\.xml"),
    "xlsb": re.compile(r"xl/workbook\.bin"),
    "pptx": re.compile(r"ppt/presentation\.xml"),
    "epub": re.compile(r"meta-inf/container\.xml"),
}
_STREAMS = {"doc": ["WordDocument"], "xls": ["Workbook", "Book"], "ppt": ["PowerPoint Document"]}


def identify(data: bytes, name: str, label: str) -> str | None:
    """Gives the document's proper extension, or None if it is no office document."""
    suffix = name.rpartition(".")[2].lower()
    labelled = (extension for extension, mime_type in TYPES.items() if mime_type == label)
    claimed = next(labelled, suffix if suffix in TYPES else None)
    if data.startswith(_ZIP):
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                return _by_members(archive, claimed)
        except Exception as error:  # zipfile and zlib have many
            if claimed:
                raise Unusable(DAMAGED) from error
    elif data.startswith(_COMPOUND) and (claimed or suffix != "msg"):
        return _by_streams(data, claimed)
    return "rtf" if data.startswith((b"{\\rtf", b"\xef\xbb\xbf{\\rtf")) else None


def is_sound(data: bytes, extension: str) -> bool:
    """Whether a document seems whole. Raises for one that is locked."""
    if data.startswith(_COMPOUND):
        return _holds_its_tables(data)
    if extension == "rtf":
        return data.rstrip(b"\0 \t\r\n").endswith(b"}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            manifest = _start_of(archive, "META-INF/manifest.xml")
            is_encrypted = any(member.flag_bits & _ENCRYPTED for member in members)
            if is_encrypted or b"encryption-data" in manifest:
                raise Unusable(LOCKED)
            if extension in _MAIN_PARTS and _by_members(archive, None) != extension:
                return False
            if sum(member.file_size for member in members) > MAX_CHECKED:
                return True
            return not archive.testzip()  # which names the first damaged member
    except Unusable:
        raise
    except Exception:
        return False


def stream(data: bytes, name: str) -> bytes:
    """Gives one part of an Office 97 file; empty if it has none of that name."""
    from xlrd.compdoc import CompDoc

    container = CompDoc(data, logfile=io.StringIO(), ignore_workbook_corruption=True)
    container.SSAT = _ReadOnce(enumerate(container.SSAT))
    source, start, length = container.locate_named_stream(name)
    return bytes(source[start : start + length]) if source else b""


class _ReadOnce(dict[int, int]):
    """If damage links a small stream's sectors in a ring, xlrd would follow it for ever."""

    def __getitem__(self, sector: int) -> int:
        return self.pop(sector)


def _by_members(archive: zipfile.ZipFile, claimed: str | None) -> str | None:
    """Tells a zipped document's kind by the parts that it holds."""
    names = [name.replace("\\", "/").lower() for name in archive.namelist()]
    stated = _start_of(archive, "mimetype").strip().decode(errors="replace")
    for extension, mime_type in TYPES.items():
        if extension.startswith("od") and stated.removesuffix("-template") == mime_type:
            return extension
    for extension, main_part in _MAIN_PARTS.items():
        if any(map(main_part.fullmatch, names)):
            return extension
    # A workbook may keep its parts under other names, so its reader gets the last word.
    return claimed if claimed in ("pages", "key", "xlsx", "ods") else None


def _start_of(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist() or archive.getinfo(name).flag_bits & _ENCRYPTED:
        return b""
    with archive.open(name) as member:
        return member.read(MAX_START)


def _by_streams(data: bytes, claimed: str | None) -> str | None:
    """Tells an Office 97 file's kind by its streams. A locked newer one has the same wrapper."""
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise Unusable(LOCKED)
    found = [
        kind
        for kind, streams in _STREAMS.items()
        if any(f"{stream}\0".encode("utf-16-le") in data for stream in streams)
    ]
    # One document may embed another, so the claim settles a tie.
    return claimed if claimed in (found or _STREAMS) else next(iter(found), None)


def _holds_its_tables(data: bytes) -> bool:
    """Whether the directory and allocation tables that the header lists lie inside the file."""
    if len(data) < _HEADER.size:
        return False
    shift, count, directory, *tables = _HEADER.unpack_from(data)
    last: int = max([directory, *tables[:count]])
    start_of_last = (last + 1) << shift  # the header takes the place of one sector
    return bool(start_of_last < len(data))
