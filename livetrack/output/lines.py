"""Writing lines to a file, or to a pipe whose reader may stall."""

import logging
import os
import queue
import stat
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from livetrack.errors import OutputError, writing
from livetrack.loop import Controls
from livetrack.output.files import STANDARD_OUTPUT

_log = logging.getLogger("livetrack")

# An hour of rows at 30 fps, in some 40 MB. Past it, the loop waits for the reader.
_MOST_WAITING_LINES = 108_000
_STALLED_AFTER_S, _POLL_S = 2.0, 0.02


class FileLines:
    """Each line is flushed as it is written."""

    def __init__(self, name: str | Path) -> None:
        self._name = "standard output" if name == STANDARD_OUTPUT else name
        with writing(self._name):
            target = os.dup(sys.stdout.fileno()) if name == STANDARD_OUTPUT else name
            self._file = open(target, "w", encoding="ascii", newline="")  # noqa: SIM115

    def write(self, line: str) -> None:
        """Takes a line with its ending."""
        with writing(self._name):
            self._file.write(line)
            self._file.flush()

    def check(self) -> None:
        """A file's errors come as it is written."""

    def close(self) -> None:
        """Closes the file."""
        with writing(self._name):
            self._file.close()


class PipedLines:
    """Writes beside the loop, so that a stalled reader holds up neither alarms nor Ctrl-C."""

    def __init__(self, name: str | Path, controls: Controls) -> None:
        self._name = "standard output" if name == STANDARD_OUTPUT else name
        self._controls = controls
        self._waiting: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._error: Exception | None = None
        self._writing_since_s: float | None = time.perf_counter()
        self._has_warned = False
        self._thread = threading.Thread(target=self._drain, args=(name,), daemon=True)
        self._thread.start()

    def _drain(self, name: str | Path) -> None:
        try:
            lines = FileLines(name)  # A named pipe opens only once it has a reader.
            try:
                self._writing_since_s = None
                while line := self._waiting.get():
                    self._writing_since_s = time.perf_counter()
                    lines.write(line)
                    self._writing_since_s = None
            finally:
                lines.close()
        except (OutputError, BrokenPipeError) as error:
            self._error = error

    def _wait_while(self, is_behind: Callable[[], bool]) -> None:
        while True:
            must_wait, since_s = is_behind(), self._writing_since_s
            if self._error:
                raise self._error
            is_stalled = since_s is not None and time.perf_counter() - since_s > _STALLED_AFTER_S
            if is_stalled and not self._has_warned:
                self._has_warned = True
                _log.warning("nothing is reading %s; its lines are kept waiting", self._name)
            if not must_wait or (is_stalled and self._controls.stop):
                return
            self._thread.join(_POLL_S)

    def write(self, line: str) -> None:
        """Takes a line with its ending."""
        self._wait_while(lambda: self._waiting.qsize() >= _MOST_WAITING_LINES)
        self._waiting.put(line)

    def check(self) -> None:
        """Raises the error of an earlier line, if there was one."""
        self._wait_while(lambda: False)

    def close(self) -> None:
        """Waits until all is read, unless the run was stopped and the reader is stalled."""
        self._waiting.put(None)
        self._wait_while(self._thread.is_alive)
        if self._thread.is_alive():
            count = self._waiting.qsize()
            _log.warning("the last %d lines for %s were never read", count, self._name)


def open_lines(name: str | Path, controls: Controls) -> FileLines | PipedLines:
    """Opens a file, a device, a named pipe, or standard output as `-`."""
    try:
        is_file = stat.S_ISREG(
            os.stat(sys.stdout.fileno() if name == STANDARD_OUTPUT else name).st_mode
        )
    except OSError:
        is_file = True  # It is new, or opening it will say what is wrong.
    return FileLines(name) if is_file else PipedLines(name, controls)
