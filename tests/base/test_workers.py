import asyncio
import multiprocessing
import sys
import threading

import pytest

from meshagent_tool_adapter._base import workers
from samples import file, pdf
from support import send, until


async def test_work_is_bounded_leaves_the_default_executor_free_and_can_be_dropped():
    gate, begun = threading.Event(), []

    def work():
        begun.append(1)
        gate.wait(60)

    tasks = [asyncio.create_task(workers.files.run(work)) for _ in range(40)]
    await until(lambda: len(begun) == workers.WORKERS)
    assert await asyncio.to_thread(int, "1") == 1
    assert await workers.texts.run(int, "2") == 2
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    await asyncio.sleep(0)
    gate.set()
    await workers.files.run(int, "3")
    assert len(begun) == workers.WORKERS


async def test_a_stop_iteration_does_not_hang_the_caller():
    with pytest.raises(RuntimeError, match="StopIteration"):
        await workers.texts.run(next, iter(()))


def convert_a_pdf():
    sys.exit(not send(file(pdf("a"))).files)


def test_the_workers_run_after_a_fork():
    send(file(pdf("a")))
    child = multiprocessing.get_context("fork").Process(target=convert_a_pdf, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
