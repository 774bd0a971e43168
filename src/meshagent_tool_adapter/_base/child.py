"""Runs a module in a short-lived child of this interpreter, which can be stopped and may crash."""

import contextlib
import json
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any, NamedTuple

from .workers import Pool

_MAIN = Path(__file__).with_name("child_main.py")


class Outcome(NamedTuple):
    answers: list[Any]
    is_complete: bool  # or else the child passed a limit, or crashed


async def run(
    pool: Pool, module: str, request: dict[str, Any], *, seconds_each: float, seconds: float
) -> Outcome:
    """Gives what the module's `answers(**request)` yields. Cancelling ends the child."""
    children: list[subprocess.Popen[bytes]] = []
    cancelled = threading.Event()

    def work() -> Outcome:
        message = pickle.dumps(request)
        command = [sys.executable, "-PS", str(_MAIN), module, str(seconds_each), str(seconds)]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment
        ) as child:
            children.append(child)
            if cancelled.is_set():
                child.kill()
            output, _ = child.communicate(message)
        return Outcome(
            [json.loads(line) for line in output.split(b"\n")[:-1]], not child.returncode
        )

    try:
        return await pool.run(work)
    finally:
        cancelled.set()
        for child in children:
            with contextlib.suppress(OSError):
                child.kill()
