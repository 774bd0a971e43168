"""What a child runs first. It imports nothing of this package, which would take a second."""

import contextlib
import faulthandler
import json
import pickle
import runpy
import sys
import time

MAX_MEMORY = 1 << 30


def main(script: str, seconds_each: float, seconds: float) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has these
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    deadline = time.monotonic() + seconds
    # This timer needs neither the GIL nor the parent, so it also ends native code and orphans.
    faulthandler.dump_traceback_later(seconds, exit=True)
    request = pickle.load(sys.stdin.buffer)
    answers = runpy.run_path(script)["answers"](**request)
    while (left := deadline - time.monotonic()) > 0:
        faulthandler.dump_traceback_later(min(seconds_each, left), exit=True)
        if (answer := next(answers, None)) is None:
            return
        print(json.dumps(answer), flush=True)
    sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), float(sys.argv[3]))
