"""What a child runs first. It sets the limits, and prints a module's answers as JSON."""

import contextlib
import faulthandler
import importlib
import json
import pickle
import sys
import time
import types
from pathlib import Path

MAX_MEMORY = 1 << 30


def main(module: str, seconds_each: float, seconds: float) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has these
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    deadline = time.monotonic() + seconds
    # This timer needs neither the GIL nor the parent, so it also ends native code and orphans.
    faulthandler.dump_traceback_later(seconds, exit=True)
    request = pickle.load(sys.stdin.buffer)
    answers = _imported(module).answers(**request)
    while (left := deadline - time.monotonic()) > 0:
        faulthandler.dump_traceback_later(min(seconds_each, left), exit=True)
        if (answer := next(answers, None)) is None:
            return
        print(json.dumps(answer), flush=True)
    sys.exit(1)


def _imported(name: str) -> types.ModuleType:
    """Its packages are left empty, since their `__init__.py` would import all of MeshAgent."""
    root, names = Path(__file__).parents[2], name.split(".")
    for depth in range(1, len(names)):
        package = types.ModuleType(".".join(names[:depth]))
        package.__path__ = [str(root.joinpath(*names[:depth]))]
        sys.modules[package.__name__] = package
    return importlib.import_module(name)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), float(sys.argv[3]))
