"""Answers the model's SQL about a stored text. The SQL is untrusted, so it runs in a child."""

import re

from meshagent.api.messaging import Content

from ..._base import child, workers
from ..._base.child_main import GIGABYTE, Limits
from ..._base.digest import HANDLE
from ..._base.internal_chunks import ReadBack
from ..._base.measure import BYTE_ORDER_MARK, Budget, sendable
from ..._conversation.conversation_store import ConversationStore
from ..._cutters.notices import READ_TOOL
from ..._cutters.terminal import without_codes
from ...chunks import ErrorChunk

SECONDS = 5  # The model's statement alone gets this long.
# Reading the text into tables gets this long. It takes under a minute at the most.
LOAD_SECONDS = 180
MAX_LENGTH = 50_000_000  # characters
BYTES_PER_CHARACTER = 60  # Reading a table of short cells takes this much memory.
MIN_ERROR = 300  # bytes that an error gets, however small the budget is

STOPPED = "The query was stopped: it must end within 5 seconds and 1 GB of memory. Ask for less."
HOW_TO_JOIN = (
    "A join of numbers to a column of text is slow. "
    "Make the numbers text, as in ON b.code = CAST(a.number AS TEXT)."
)

_CHILD = f"{__name__}_child"
_JOIN = re.compile(r"(?i)\bjoin\b")
# A handle where a table's name may stand: in quotes, after FROM or JOIN, or bare after a comma.
_AS_A_TABLE = re.compile(rf"""(?:["`\[]|(?i:from|join)\s+'?|,\s*(?=[a-f]))({HANDLE})\b""")


async def joined_texts(store: ConversationStore, sql: str, length: int) -> dict[str, str]:
    """Fetches the texts whose handles a statement names. `length` is that of the text at hand."""
    texts = {}
    for handle in dict.fromkeys(_AS_A_TABLE.findall(sql)):
        text = await store.get(handle) if length <= MAX_LENGTH else None
        if text is not None:
            texts[handle] = text
            length += len(text)
    return texts


async def answer(text: str, joined: dict[str, str], sql: str, budget: Budget) -> Content:
    """Runs one statement when its turn comes. Waiting and loading do not count against it."""
    length = len(text) + sum(map(len, joined.values()))
    if length > MAX_LENGTH:
        what = "These outputs together are" if joined else "This output is"
        limit = f"{MAX_LENGTH // 10**6} million characters"
        return ErrorChunk(text=f"{what} too large to query (the limit is {limit}).")

    def prepare() -> dict[str, object]:
        others = {handle: _without_codes_or_mark(other) for handle, other in joined.items()}
        return {"text": _without_codes_or_mark(text), "joined": others, "sql": sendable(sql)}

    request = await workers.by_size(length, prepare)
    request |= {"length": budget.length, "lines": budget.lines}
    memory = GIGABYTE + BYTES_PER_CHARACTER * length
    limits = Limits(LOAD_SECONDS, SECONDS, LOAD_SECONDS + SECONDS, memory)
    outcome = await child.run(workers.queries, _CHILD, request, limits)
    if outcome.fault:
        return ErrorChunk(text=f"The process that runs queries {outcome.fault}. Use {READ_TOOL}.")
    match outcome.answers:
        case [_, {"rows": rows}]:
            return ReadBack(rows)
        case [_, {"error": error}]:
            return ErrorChunk(text=Budget(max(MIN_ERROR, budget.length), 2).head(error))
        case []:
            return ErrorChunk(text=f"This host could not load the output. Use {READ_TOOL}.")
    is_a_join = joined or _JOIN.search(sql)
    return ErrorChunk(text=f"{STOPPED} {HOW_TO_JOIN}" if is_a_join else STOPPED)


def _without_codes_or_mark(text: str) -> str:
    """Cleans a text as its cut did, so that `rows` agrees with the description."""
    return sendable(without_codes(text.removeprefix(BYTE_ORDER_MARK)))
