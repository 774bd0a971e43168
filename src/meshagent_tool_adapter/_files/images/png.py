"""Checks a PNG by its checksums.

After its signature, a PNG is a row of chunks. Each is a length, a kind, the data and a checksum.
"""

import zlib

SIGNATURE = 8  # bytes
FIELD = 4  # bytes in a length, a kind or a checksum
FRAME = 3 * FIELD


def checked(data: bytes) -> bytes | None:
    """Gives the PNG without damaged optional chunks, as browsers read it; None if it is broken."""
    view = memoryview(data)
    kept: list[memoryview] = []
    done = 0
    start = SIGNATURE
    while start + FRAME <= len(data):
        length = int.from_bytes(view[start : start + FIELD])
        end = start + FRAME + length
        if end > len(data):
            return None
        covered = view[start + FIELD : end - FIELD]
        kind = bytes(covered[:FIELD])
        if kind == b"IEND":  # No decoder reads this chunk's checksum.
            return b"".join([*kept, view[done:]]) if kept else data
        if zlib.crc32(covered) != int.from_bytes(view[end - FIELD : end]):
            is_optional = kind.isalpha() and kind[:1].islower()
            if not is_optional:
                return None
            kept.append(view[done:start])
            done = end
        start = end
    return None
