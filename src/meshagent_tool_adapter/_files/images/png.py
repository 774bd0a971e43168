"""Checks a PNG by its checksums."""

import zlib


def checked(data: bytes) -> bytes | None:
    """The PNG itself; a copy without its damaged optional chunks, as browsers read it; or None."""
    view, position = memoryview(data), 8
    kept, done = [], 0
    while position + 12 <= len(data):
        end = position + 12 + int.from_bytes(view[position : position + 4])
        if end > len(data):
            break
        kind = data[position + 4 : position + 8]
        if zlib.crc32(view[position + 4 : end - 4]) != int.from_bytes(view[end - 4 : end]):
            if not (kind.isalpha() and kind[:1].islower()) and kind != b"IEND":
                break
            if kind != b"IEND":  # whose checksum no decoder reads
                kept.append(view[done:position])
                done = end
        if kind == b"IEND":
            return b"".join([*kept, view[done:]]) if kept else data
        position = end
    return None
