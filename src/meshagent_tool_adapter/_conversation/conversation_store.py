"""One conversation's part of a store. A store that fails costs a handle, and never a result."""

import asyncio
import contextlib
import dataclasses
import re
from collections.abc import AsyncIterator, Iterator

from .._base.digest import HANDLE
from .._base.logger import logger
from ..store import OutputStore

TIMEOUT = 30  # seconds

_HANDLE = re.compile(HANDLE)


@contextlib.contextmanager
def _own_cancellation_as_an_error() -> Iterator[None]:
    """Turns a `CancelledError` into a failure, unless it is our task that is being cancelled.

    A store raises one by itself when it awaits a future that its connection has cancelled.
    """
    task = asyncio.current_task()
    requests = task.cancelling() if task else 0
    try:
        yield
    except asyncio.CancelledError as error:
        if task is None or task.cancelling() > requests:
            raise
        raise RuntimeError("the store's work was cancelled") from error


@dataclasses.dataclass
class ConversationStore:
    """A store, and the conversation in whose name it is used."""

    store: OutputStore
    conversation: str | None
    earlier: tuple[str, ...] = ()  # The texts of its restored thread were put under these ids.
    gives_up: bool = False  # After one failure, the store is not asked again.
    has_failed: bool = False

    def until_it_fails(self) -> "ConversationStore":
        """Gives a copy that stops asking the store after one failure."""
        return dataclasses.replace(self, gives_up=True, has_failed=False)

    async def put(self, texts: dict[str, str]) -> list[str]:
        """Stores texts under their handles. Returns the handles that can be read back."""
        if self.gives_up and self.has_failed:
            return []
        try:
            async with asyncio.timeout(TIMEOUT):  # The time limit is for all texts together.
                stored = [handle async for handle in self._put_each(texts)]
                # A later text may have evicted an earlier one.
                earlier = [handle for handle in stored[:-1] if await self.get(handle)]
        except TimeoutError:
            logger.warning("could not store a tool's output within %s seconds", TIMEOUT)
            self.has_failed = True
            return []
        return earlier + stored[-1:]

    async def _put_each(self, texts: dict[str, str]) -> AsyncIterator[str]:
        for handle, text in texts.items():
            try:
                with _own_cancellation_as_an_error():
                    await self.store.put(conversation=self.conversation, handle=handle, text=text)
            except Exception as error:
                logger.warning("could not store a tool's output: %r", error)
                self.has_failed = True
            else:
                yield handle

    async def get(self, handle: str) -> str | None:
        """Fetches a text of this conversation, or of one from which it was restored."""
        if not _HANDLE.fullmatch(handle):  # The model wrote it, and a store may make it a path.
            return None
        if self.gives_up and self.has_failed:
            return None
        for conversation in (self.conversation, *self.earlier):
            try:
                async with asyncio.timeout(TIMEOUT):
                    with _own_cancellation_as_an_error():
                        text = await self.store.get(conversation=conversation, handle=handle)
            except Exception as error:
                logger.warning("could not fetch a tool's output: %r", error)
                self.has_failed = True
                return None
            if isinstance(text, str):
                return text
        return None
