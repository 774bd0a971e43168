"""What a child runs first. It sets the limits, and prints a module's answers as JSON."""

import contextlib
import faulthandler
import importlib
import json
import pickle
import sys
import time
import traceback
import types
from pathlib import Path
from typing import NamedTuple

GIGABYTE = 1 << 30
START_SECONDS = 30  # The imports and the reading of the request get this long.

READY = "ready"  # the line that is printed once the module is imported
PAST_A_LIMIT, RAISED = 1, 70  # exit statuses; the first is also that of faulthandler's timer


class Limits(NamedTuple):
    seconds_first: float  # The first answer gets this long.
    seconds_each: float  # Each later answer gets this long.
    seconds: float  # All answers together get this long.
    memory: int = GIGABYTE


class Job(NamedTuple):
    module: str
    folders: list[str]  # Installed packages lie in these.
    limits: Limits


def main(job: Job) -> None:
    deadline = time.monotonic() + job.limits.seconds
    _limit_memory(job.limits.memory)
    _end_in(START_SECONDS)
    sys.path += job.folders
    module = _imported(job.module)
    print(READY, flush=True)
    try:
        _print_answers(module, job.limits, deadline)
    except MemoryError:
        sys.exit(PAST_A_LIMIT)
    except Exception:
        traceback.print_exc()
        sys.exit(RAISED)


def _print_answers(module: types.ModuleType, limits: Limits, deadline: float) -> None:
    answers = module.answers(**pickle.load(sys.stdin.buffer))
    allowed = limits.seconds_first
    while True:
        left = deadline - time.monotonic()
        if left <= 0:
            sys.exit(PAST_A_LIMIT)
        _end_in(min(allowed, left))
        answer = next(answers, None)
        if answer is None:
            return
        print(json.dumps(answer), flush=True)
        allowed = limits.seconds_each


def _limit_memory(most: int) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # Not every system has these.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (most, most))


def _end_in(seconds: float) -> None:
    """Sets the timer anew. It needs neither the GIL nor the parent, so it ends any code."""
    faulthandler.dump_traceback_later(seconds, exit=True)


def _imported(name: str) -> types.ModuleType:
    """Imports a module, and leaves its packages empty: theirs would import all of MeshAgent."""
    root = Path(__file__).parents[2]
    names = name.split(".")
    for depth in range(1, len(names)):
        package = types.ModuleType(".".join(names[:depth]))
        package.__path__ = [str(root.joinpath(*names[:depth]))]
        sys.modules[package.__name__] = package
    return importlib.import_module(name)


if __name__ == "__main__":
    module, folders, limits = json.loads(sys.argv[1])
    main(Job(module, folders, Limits(*limits)))
