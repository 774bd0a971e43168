"""Recognises office documents, and checks cheaply whether they are whole."""

import io
import struct
import zipfile

from .unusable import DAMAGED, LOCKED, Unusable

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
NOT_TAKEN = frozenset({"ods", "odp", "xlsb", "epub"})  # The API takes none of these.

MAX_CHECKED = 100_000_000  # bytes, unpacked; beyond this, only the archive's directory is checked

MAX_START = 65_536  # bytes that are read of a member that only says what the document is

_ZIP_ENCRYPTED_FLAG = 1
# An Office 97 file's header: its sectors' size as a power of two, the number of allocation tables,
# and the directory's sector. Then come the sectors of the first tables.
_HEADER = struct.Struct("<30xH12xIi24x109i")
_ZIP = b"PK\x03\x04"
_COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_RTF = (b"{\\rtf", b"\xef\xbb\xbf{\\rtf")
_UNKNOWN_TO_ANYDOC = ("pages", "key")


def identify(data: bytes, name: str, label: str) -> str | None:
    """Gives the document's proper extension, or None if it is no office document."""
    if data.startswith(_RTF):
        return "rtf"
    if not data.startswith((_ZIP, _COMPOUND)):
        return None
    if data.startswith(_COMPOUND) and "EncryptedPackage".encode("utf-16-le") in data:
        raise Unusable(LOCKED)  # A locked newer file has the wrapper of Office 97.
    import anydoc

    found = anydoc.format_from_bytes(data)
    if found == "xlsx":  # The library has this name for all of Excel's formats.
        if data.startswith(_COMPOUND):
            return "xls"
        return "xlsb" if b"xl/workbook.bin" in data else "xlsx"
    if found in TYPES:
        return str(found)
    suffix = name.rpartition(".")[2].lower()
    labelled = (extension for extension, mime_type in TYPES.items() if mime_type == label)
    claimed = next(labelled, suffix if suffix in TYPES else None)
    if claimed and claimed not in (*_UNKNOWN_TO_ANYDOC, *WORKBOOKS):
        raise Unusable(DAMAGED)
    return claimed  # A workbook may keep its parts under other names; its reader has the last word.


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
            is_encrypted = any(member.flag_bits & _ZIP_ENCRYPTED_FLAG for member in members)
            if is_encrypted or b"encryption-data" in manifest:
                raise Unusable(LOCKED)
            if sum(member.file_size for member in members) > MAX_CHECKED:
                return True
            return not archive.testzip()  # `testzip` names the first damaged member.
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


def _start_of(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist() or archive.getinfo(name).flag_bits & _ZIP_ENCRYPTED_FLAG:
        return b""
    with archive.open(name) as member:
        return member.read(MAX_START)


def _holds_its_tables(data: bytes) -> bool:
    """Whether the directory and allocation tables that the header lists lie inside the file."""
    if len(data) < _HEADER.size:
        return False
    shift, count, directory, *tables = _HEADER.unpack_from(data)
    last: int = max([directory, *tables[:count]])
    start_of_last = (last + 1) << shift  # The header takes the place of one sector.
    return bool(start_of_last < len(data))
