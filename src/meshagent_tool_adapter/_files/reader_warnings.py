"""Keeps the readers' warnings off the host's stderr, and leaves the host's own warnings alone."""

import logging
import warnings
from typing import Any

from .._base import workers


class _InOurThreads(logging.Filter):
    """Serves as a warning filter's pattern, since `catch_warnings` would affect every thread."""

    def match(self, message: str) -> bool:
        return workers.files.is_current()

    def filter(self, record: logging.LogRecord) -> bool:
        return not workers.files.is_current()


_FILTER = _InOurThreads()
_IGNORE: Any = ("ignore", _FILTER, Warning, None, 0)


def silence_readers() -> None:
    filters: Any = warnings.filters
    if _IGNORE not in filters:
        filters.insert(0, _IGNORE)
        for name in ("bs4.dammit", "PIL.TiffImagePlugin"):
            logging.getLogger(name).addFilter(_FILTER)
