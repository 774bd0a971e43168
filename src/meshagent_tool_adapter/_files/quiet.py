"""Keeps the readers' complaints about a file off the host's stderr, only while a file is read."""

import contextlib
import logging
import re
import threading
import warnings
from collections.abc import Iterator
from typing import Any

_LOGGERS = ("bs4.dammit", "PIL.TiffImagePlugin")
# Pillow warns of broken EXIF data from these modules. The host's other warnings are not matched.
_BROKEN_METADATA = ("ignore", None, UserWarning, re.compile(r"PIL\.(Tiff|Jpeg)ImagePlugin"), 0)


@contextlib.contextmanager
def quiet_readers() -> Iterator[None]:
    """Adds our filters, and takes them away. `catch_warnings` would undo other threads' work."""
    thread = threading.get_ident()

    def is_from_another_thread(record: logging.LogRecord) -> bool:
        return threading.get_ident() != thread

    filters: Any = warnings.filters
    filters.insert(0, _BROKEN_METADATA)
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(is_from_another_thread)
    try:
        yield
    finally:
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(is_from_another_thread)
        with contextlib.suppress(ValueError):  # the host has reset its filters meanwhile
            filters.remove(_BROKEN_METADATA)
