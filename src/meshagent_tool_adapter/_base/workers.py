"""Small pools for slow work, which keep it off the event loop and out of its default executor."""

import asyncio
import atexit
import contextlib
import contextvars
import functools
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

WORKERS = 2  # in each pool; a photo takes up to 100 MB while it is worked on
CHILDREN = 4  # in a pool whose threads only wait for a child process
QUICK = 20_000  # characters of text that take less time to handle than a stall worth avoiding
GRACE = 1  # seconds


class Pool:
    """Daemon threads, because ThreadPoolExecutor finishes its whole queue before Python exits."""

    def __init__(self, name: str, workers: int = WORKERS) -> None:
        self.workers = workers
        self.name = f"meshagent-tool-adapter-{name}"
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)
        atexit.register(self._stop)

    async def run[T](self, work: Callable[..., T], /, *args: Any) -> T:
        """Runs a function in a thread. Cancelling the caller drops it, unless it has begun."""
        future: Future[T] = Future()
        with self._lock:
            if self._threads < self.workers and not self._idle.acquire(blocking=False):
                threading.Thread(target=self._serve, name=self.name, daemon=True).start()
                self._threads += 1
        in_context = functools.partial(contextvars.copy_context().run, work, *args)
        self._jobs.put((future, in_context))
        return await asyncio.wrap_future(future)

    def _reset(self) -> None:
        """Starts with no threads, as a forked process has none."""
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._running: set[Future[Any]] = set()
        self._lock = threading.Lock()
        self._idle = threading.Semaphore(0)
        self._threads = 0

    def _serve(self) -> None:
        while True:
            self._do(*self._jobs.get())  # a call of its own, so that an idle thread holds no result

    def _do(self, future: Future[Any], work: Callable[[], Any]) -> None:
        if not future.set_running_or_notify_cancel():
            return
        self._running.add(future)
        try:
            finish = functools.partial(future.set_result, work())
        except StopIteration as error:  # asyncio cannot deliver this one, and would wait for ever
            finish = functools.partial(future.set_exception, RuntimeError(repr(error)))
        except BaseException as error:
            finish = functools.partial(future.set_exception, error)
        self._running.discard(future)
        self._idle.release()
        finish()

    def _stop(self) -> None:
        """Drops the queue, and waits a moment: native code may abort if Python ends under it."""
        with contextlib.suppress(queue.Empty):
            while True:
                self._jobs.get_nowait()
        wait(list(self._running), GRACE)


# Apart, so that a log or a JSON result never waits behind forty photos or a slow query.
# A pool starts its threads when it first has work, and they last as long as the process.
files = Pool("files")
texts = Pool("texts")
queries = Pool("queries", CHILDREN)
pdfs = Pool("pdfs", CHILDREN)
pdf_checks = Pool("pdf-checks")


async def by_size[T](size: int, work: Callable[..., T], /, *args: Any) -> T:
    """Works on a text of this size: at once if it is short, and otherwise in the pool."""
    return work(*args) if size <= QUICK else await texts.run(work, *args)
