"""Keeps the whole text of truncated results, for the model to read back."""

import secrets
import sys
import threading
from collections import OrderedDict


class OutputStore:
    """Holds up to `max_bytes` of text in memory, and evicts the oldest first."""

    def __init__(self, *, max_bytes: int = 256 * 1024 * 1024) -> None:
        if max_bytes <= 0:
            raise ValueError("max_bytes must be greater than 0")
        self.max_bytes = max_bytes
        self._texts: OrderedDict[tuple[str | None, str], tuple[str, int]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()  # bots on different event loops may share a store

    def _new_handle(self, text: str) -> str | None:
        """None for a text that could never be held, so that no notice promises it."""
        return secrets.token_hex(6) if sys.getsizeof(text) <= self.max_bytes else None

    def _put(self, conversation: str | None, handle: str, text: str) -> None:
        text = str.__str__(text)  # a str subclass may hold on to much more than its text
        size = sys.getsizeof(text)
        with self._lock:
            self._texts[conversation, handle] = text, size
            self._bytes += size
            while self._bytes > self.max_bytes:
                _, (_, evicted) = self._texts.popitem(last=False)
                self._bytes -= evicted

    def _get(self, conversation: str | None, handle: str) -> str | None:
        with self._lock:
            entry = self._texts.get((conversation, handle))
        return entry[0] if entry else None
