"""Keeps the whole text of truncated results, for the model to read back."""

import threading
from collections import OrderedDict


class OutputStore:
    """Holds up to `max_bytes` of UTF-8 in memory, and evicts what was used longest ago.

    To keep texts elsewhere, override `put` and `get`.
    """

    def __init__(self, *, max_bytes: int = 256 * 1024 * 1024) -> None:
        if max_bytes <= 0:
            raise ValueError("max_bytes must be greater than 0")
        self.max_bytes = max_bytes
        self._texts: OrderedDict[tuple[str | None, str], str | bytes] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()  # Bots on different event loops may share a store.

    async def put(self, *, conversation: str | None, handle: str, text: str) -> None:
        """Keeps a text. If this raises, the result is sent without a handle.

        The same text always has the same handle, so one may be put again.
        """
        # As a str, a text with one emoji takes four bytes for each character. A str subclass may
        # hold on to much more than its text.
        kept = str.__str__(text) if text.isascii() else text.encode(errors="surrogatepass")
        size = len(kept)
        if size > self.max_bytes:
            raise ValueError(f"a text of {size} bytes does not fit in a store of {self.max_bytes}")
        with self._lock:
            replaced = self._texts.pop((conversation, handle), "")
            self._texts[conversation, handle] = kept
            self._bytes += size - len(replaced)
            while self._bytes > self.max_bytes:
                _, evicted = self._texts.popitem(last=False)
                self._bytes -= len(evicted)

    async def get(self, *, conversation: str | None, handle: str) -> str | None:
        """Gives the text that was put under this conversation and handle, or None."""
        with self._lock:
            kept = self._texts.get((conversation, handle))
            if kept is not None:
                self._texts.move_to_end((conversation, handle))
        return kept.decode(errors="surrogatepass") if isinstance(kept, bytes) else kept
