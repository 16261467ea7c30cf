"""A clock that moves only while every thread waits, and then straight to the next deadline."""

import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from livetrack.capture.scheduling import Scheduler


@dataclass(eq=False)
class _Wait:
    until_s: float
    is_ready: Callable[[], object] = lambda: False
    turn: threading.Event = field(default_factory=threading.Event)


class VirtualScheduler(Scheduler):
    """Lets one thread run at a time, in a fixed order, so that every run goes the same way."""

    def __init__(self) -> None:
        self._now_s = 0.0
        self._lock = threading.Lock()
        self._waits: list[_Wait] = []
        self._working: set[threading.Thread] = set()
        self._running = 1  # The thread that uses the camera.

    def now_s(self) -> float:
        """Seconds since this was made."""
        return self._now_s

    def sleep(self, seconds: float) -> None:
        """Lets the other threads run for so long."""
        self._wait(_Wait(self._now_s + max(seconds, 0)))

    def wait_for(
        self, changed: threading.Condition, is_ready: Callable[[], object], timeout_s: float
    ) -> None:
        """As `changed.wait_for`."""
        if not is_ready():
            changed.release()
            try:
                self._wait(_Wait(self._now_s + max(timeout_s, 0), is_ready))
            finally:
                changed.acquire()

    def start(self, work: Callable[[], None]) -> threading.Thread:
        """The work begins when the caller next waits."""
        first = _Wait(self._now_s)

        def take_turns() -> None:
            first.turn.wait()
            try:
                work()
            finally:
                self._working.remove(thread)
                self._give_way()

        with self._lock:
            self._waits.append(first)
        self._working.add(thread := super().start(take_turns))
        return thread

    def join(self, thread: threading.Thread, timeout_s: float) -> None:
        """Waits as long as it takes: that is free here, and a thread left waiting never ends."""
        self._wait(_Wait(sys.float_info.max, lambda: thread not in self._working))

    def _wait(self, wait: _Wait) -> None:
        try:
            self._give_way(wait)
            wait.turn.wait()
        finally:
            with self._lock:
                if wait in self._waits:  # Ctrl-C broke in.
                    self._waits.remove(wait)
                    self._running += 1

    def _give_way(self, *waits: _Wait) -> None:
        with self._lock:
            self._waits += waits
            self._running -= 1
            if self._running:
                return
            due = next((wait for wait in self._waits if wait.is_ready()), None)
            if due is None:
                due = min(self._waits, key=lambda wait: wait.until_s)
                self._now_s = max(self._now_s, due.until_s)
            self._waits.remove(due)
            self._running += 1
            due.turn.set()
