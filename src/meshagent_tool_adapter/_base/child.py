"""Runs a module in a short-lived child of this interpreter, which can be stopped and may crash.

The request goes in as a pickle, and the answers come back as lines of JSON. `child_main.py` is the
other side.
"""

import contextlib
import json
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any, NamedTuple

from . import child_main
from .logger import logger
from .workers import Pool

MAX_LOGGED = 2000  # characters from the end of a child's stderr
GRACE_SECONDS = 5  # The parent waits this much longer than the child's own limit.

COULD_NOT_START = "could not be started on this host"
BROKE_DOWN = "broke down on this host"


class Outcome(NamedTuple):
    """What a child gave. With too few answers and no fault, it passed a limit."""

    answers: list[Any]
    fault: str | None = None  # The error's wording, set when the input is not to blame.


async def run(
    pool: Pool, module: str, request: dict[str, Any], limits: child_main.Limits
) -> Outcome:
    """Gives what the module's `answers(**request)` yields. Cancelling ends the child."""
    children: list[subprocess.Popen[bytes]] = []
    cancelled = threading.Event()

    def work() -> Outcome:
        job = child_main.Job(module, _package_folders(), limits)
        try:
            child = _start(job)
        except (OSError, TypeError) as error:  # An embedded Python may have no executable.
            logger.warning("could not start a child process for %s: %r", module, error)
            return Outcome([], COULD_NOT_START)
        with child:
            children.append(child)
            if cancelled.is_set():
                child.kill()
            output, errors = _outputs_of(child, pickle.dumps(request), limits)
        if cancelled.is_set():
            return Outcome([])
        return _outcome(module, child.returncode, output, errors)

    try:
        return await pool.run(work)
    finally:
        cancelled.set()
        for child in children:
            with contextlib.suppress(OSError):
                child.kill()


def _outputs_of(
    child: "subprocess.Popen[bytes]", request: bytes, limits: child_main.Limits
) -> tuple[bytes, bytes]:
    """Gives all that a child prints. One that has not ended itself in time is ended here."""
    try:
        return child.communicate(request, timeout=limits.seconds + GRACE_SECONDS)
    except subprocess.TimeoutExpired as late:
        child.kill()
        return late.stdout or b"", late.stderr or b""


def _start(job: child_main.Job) -> "subprocess.Popen[bytes]":
    if getattr(sys, "frozen", False):
        raise OSError("in a frozen program, sys.executable would start the program again")
    # With -P, -S and no PYTHONPATH, the child's path starts as the standard library alone.
    command = [sys.executable, "-PS", child_main.__file__, json.dumps(job)]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)


def _package_folders() -> list[str]:
    """Lists the folders on our path into which packages were installed.

    The folder of the host's script is none of them. An agent may write a `json.py` there.
    """
    folders = [Path(entry) for entry in sys.path if entry]
    return [str(folder) for folder in folders if any(folder.glob("*.dist-info"))]


def _outcome(module: str, status: int, output: bytes, errors: bytes) -> Outcome:
    output = output.replace(b"\r\n", b"\n")  # Windows ends a line with both.
    lines = output.split(b"\n")[:-1]  # The last is empty, or was cut off.
    ready = child_main.READY.encode()
    has_started = ready in lines
    answers = [json.loads(line) for line in lines[lines.index(ready) + 1 :]] if has_started else []
    if has_started and status != child_main.RAISED:
        return Outcome(answers)
    said = errors.decode(errors="replace")[-MAX_LOGGED:]
    logger.warning("the child process for %s ended with status %s: %s", module, status, said)
    return Outcome(answers, BROKE_DOWN if has_started else COULD_NOT_START)
