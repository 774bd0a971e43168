"""Small pools for slow work, which keep it off the event loop and out of its default executor."""

import asyncio
import contextvars
import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

WORKERS = 2  # Each pool has this many. A photo takes up to 100 MB while it is worked on.
CHILDREN = 4  # A pool whose threads only wait for a child process has this many.
QUICK = 20_000  # A text of at most this many characters is handled on the event loop.


class Pool(NamedTuple):
    name: str
    workers: int = WORKERS

    async def run[T](self, work: Callable[..., T], /, *args: Any) -> T:
        """Runs a function in a thread. Cancelling the caller drops it, unless it has begun."""
        executor = _executor(self, os.getpid())
        in_context = functools.partial(contextvars.copy_context().run, work, *args)
        return await asyncio.wrap_future(executor.submit(in_context))


@functools.cache
def _executor(pool: Pool, process: int) -> ThreadPoolExecutor:
    """Makes a pool's threads once in each process, since a forked one inherits none."""
    return ThreadPoolExecutor(pool.workers, f"meshagent-tool-adapter-{pool.name}")


# Apart, so that a log or a JSON result never waits behind forty photos or a slow query.
files = Pool("files")
texts = Pool("texts")
queries = Pool("queries", CHILDREN)
pdfs = Pool("pdfs", CHILDREN)
sheets = Pool("sheets")  # Each child may take a gigabyte, so few run at once.
pdf_checks = Pool("pdf-checks")


async def by_size[T](size: int, work: Callable[..., T], /, *args: Any) -> T:
    """Works on a text of this size: at once if it is short, and otherwise in the pool."""
    return work(*args) if size <= QUICK else await texts.run(work, *args)
