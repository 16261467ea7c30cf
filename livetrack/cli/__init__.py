"""The `livetrack` command. This module loads at once; what is slow to load comes inside `main`."""

import os
import signal
import sys


def _interrupted(number: int, _: object) -> None:
    # An exception inside the loading of NumPy or OpenCV would come out as some other error.
    print("livetrack: error: interrupted", file=sys.stderr, flush=True)
    os._exit(128 + number)


def main() -> None:
    """Runs the command line, and exits."""
    # Stand-ins keep an output file from taking a closed stream's number. Writing to this standard
    # output fails, as it should.
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_RDONLY))
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    before = signal.signal(signal.SIGINT, _interrupted)
    try:
        from livetrack.cli.group import run
    except ImportError as error:
        fix = "run apt install libgl1 libglib2.0-0" if ".so" in str(error) else "reinstall it"
        sys.exit(f"livetrack: error: a library cannot be loaded ({error}); {fix}")
    signal.signal(signal.SIGINT, before)
    sys.exit(run())
