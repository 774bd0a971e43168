"""One conversation's part of a store. A store that fails costs a handle, and never a result."""

import asyncio
import re
from typing import NamedTuple

from meshagent.agents.context import AgentSessionContext

from . import _pool
from ._log import logger
from ._model import Text
from ._text.notices import handle_for, offer, without_handle
from .store import OutputStore

TIMEOUT = 30  # seconds
RESTORED_FROM = "_tool_outputs_restored_from"  # an attribute of a restored thread's context

_HANDLE = re.compile("[0-9a-f]{12}")


class Shelf(NamedTuple):
    store: OutputStore
    conversation: str | None
    earlier: str | None = None  # under which the texts of its restored thread were put

    async def handle_for(self, text: str) -> str:
        return await _pool.by_size(len(text), handle_for, text)

    async def offered(self, note: Text, whole: str) -> Text:
        """A note on what was left out, with the handle under which `keep` will put all of it."""
        text = note.text.removesuffix("]")
        handle = await self.handle_for(whole)
        return note._replace(text=f"{text}{offer(handle)}{note.text[len(text) :]}", whole=whole)

    async def keep(self, whole: str, handle: str, shown: str) -> str:
        """Stores the whole text if what is shown offers it. Returns what can be shown."""
        if handle not in shown:  # a `truncate` override wrote a notice of its own
            return shown
        try:
            async with asyncio.timeout(TIMEOUT):
                await self.store.put(conversation=self.conversation, handle=handle, text=whole)
        except Exception as error:
            logger.warning("could not store a tool's output: %r", error)
            return without_handle(shown, handle)
        return shown

    async def fetch(self, handle: str) -> str | None:
        if not _HANDLE.fullmatch(handle):  # the model wrote it, and a store may make it a path
            return None
        for conversation in [self.conversation, *filter(None, [self.earlier])]:
            try:
                async with asyncio.timeout(TIMEOUT):
                    text = await self.store.get(conversation=conversation, handle=handle)
            except Exception as error:
                logger.warning("could not fetch a tool's output: %r", error)
                return None
            if isinstance(text, str):
                return text
        return None


def shelf_of(store: OutputStore, context: AgentSessionContext | None) -> Shelf:
    if context is None:
        return Shelf(store, None)
    return Shelf(store, context.id, getattr(context, RESTORED_FROM, None))
