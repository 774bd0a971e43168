"""A table of 300 shops, and ways to write it, read it and query it."""

import csv
import io
import random

import pytest

from meshagent_tool_adapter._tables.named import tables_in
from meshagent_tool_adapter._tables.reading import read
from reading import Conversation, handles

AMOUNTS = random.Random(1).sample(range(100, 900_000), 300)
HEADER = ["shop", "region", "amount"]
SHOPS = [[f"shop {n}", "NSE"[n // 100], amount] for n, amount in enumerate(AMOUNTS)]
SUM = sum(AMOUNTS)


def written(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def joined(groups):
    return [row for group in groups for row in group]


def reading_of(text):
    return read(tables_in(text).tables[0][1])


def figures(text):
    """The count of rows, and the sum of the last column."""
    reading = reading_of(text)
    found = reading.columns[-1].figures
    return len(reading.rows), found and pytest.approx(found.total)


async def ask(result, sql, **options):
    chat = Conversation(**{"max_tool_call_length": 3000, "supports_files": False} | options)
    cut = (await chat.send(result)).text
    return cut, await chat.query(handles(cut)[0], sql)
