"""Answers the model's SQL about a stored text. The SQL is untrusted, so it runs in a child."""

import pickle
from typing import Any

from meshagent.api.messaging import Content

from ..._base import child, workers
from ..._base.measure import head, newline_of, sendable
from ..._base.model import Budget
from ..._cutters.notices import READ_TOOL
from ..._json.encode import write
from ..._tables.largest import largest_table
from ..._tables.table import Table, finite, with_numbers
from ...chunks import ErrorChunk, TextChunk

SECONDS = 4.5
MAX_LENGTH = 50_000_000  # characters
STOPPED = "The query was stopped: it must end within 5 seconds and 1 GB of memory. Ask for less."

_CHILD = f"{__name__}_child"


async def answer(text: str, sql: str, budget: Budget) -> Content:
    if len(text) > MAX_LENGTH:
        limit = f"{MAX_LENGTH // 10**6} million characters"
        return ErrorChunk(text=f"This output is too large to query (the limit is {limit}).")
    request = await workers.queries.run(_tables, text)
    request |= {"sql": sendable(sql), "length": budget.length, "lines": budget.lines}
    outcome = await child.run(
        workers.queries, _CHILD, request, seconds_each=SECONDS, seconds=SECONDS
    )
    if outcome.fault:
        return ErrorChunk(text=f"The process that runs queries {outcome.fault}. Use {READ_TOOL}.")
    match outcome.answers:
        case [{"rows": rows}]:
            return TextChunk(text=rows)
        case [{"error": error}]:
            return ErrorChunk(text=head(error, Budget(max(300, budget.length), 2)))
    return ErrorChunk(text=STOPPED)


def _tables(text: str) -> dict[str, Any]:
    table = largest_table(text := sendable(text)) or Table([], [])
    # One column at a time, since the event loop cannot run during a call to pickle.
    columns = [pickle.dumps(list(map(_for_sqlite, finite(with_numbers(c))))) for c in table.columns]
    return {
        "text": text,
        "newline": newline_of(text),
        "names": _distinct(table.names),
        "columns": columns,
    }


def _distinct(names: list[str]) -> list[str]:
    """SQLite ignores their case."""
    distinct: dict[str, str] = {}
    for name in names:
        name = name.replace("\0", "") or "column"
        while name.lower() in distinct:
            name += "_2"
        distinct[name.lower()] = name
    return list(distinct.values())


def _for_sqlite(cell: Any) -> Any:
    if isinstance(cell, float):
        return float(cell)
    if isinstance(cell, str):
        return sendable(cell)
    is_too_long = isinstance(cell, int) and cell.bit_length() > 63
    return write(cell) if is_too_long or isinstance(cell, dict | list) else cell
