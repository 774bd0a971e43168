"""One conversation's part of a store. A store that fails costs a handle, and never a result."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Iterator
from typing import NamedTuple

from .._base.digest import HANDLE
from .._base.model import logger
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


class ConversationStore(NamedTuple):
    """A store, and the conversation in whose name it is used."""

    store: OutputStore
    conversation: str | None
    earlier: tuple[str, ...] = ()  # under which the texts of its restored thread were put

    async def put(self, texts: dict[str, str]) -> list[str]:
        """Stores texts under their handles. Returns the handles that can be read back."""
        try:
            async with asyncio.timeout(TIMEOUT):  # for all of them
                stored = [handle async for handle in self._put_each(texts)]
                # A later text may have evicted an earlier one.
                earlier = [handle for handle in stored[:-1] if await self.get(handle)]
        except TimeoutError:
            logger.warning("could not store a tool's output within %s seconds", TIMEOUT)
            return []
        return earlier + stored[-1:]

    async def _put_each(self, texts: dict[str, str]) -> AsyncIterator[str]:
        for handle, text in texts.items():
            try:
                with _own_cancellation_as_an_error():
                    await self.store.put(conversation=self.conversation, handle=handle, text=text)
            except Exception as error:
                logger.warning("could not store a tool's output: %r", error)
            else:
                yield handle

    async def get(self, handle: str) -> str | None:
        """Fetches a text of this conversation, or of one from which it was restored."""
        if not _HANDLE.fullmatch(handle):  # the model wrote it, and a store may make it a path
            return None
        for conversation in (self.conversation, *self.earlier):
            try:
                async with asyncio.timeout(TIMEOUT):
                    with _own_cancellation_as_an_error():
                        text = await self.store.get(conversation=conversation, handle=handle)
            except Exception as error:
                logger.warning("could not fetch a tool's output: %r", error)
                return None
            if isinstance(text, str):
                return text
        return None
