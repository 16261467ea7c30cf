"""The clock and the threads of live capture, in one place so that a test can replace both."""

import threading
import time
from collections.abc import Callable


class Scheduler:
    """Real time. Live capture reads the clock, waits and starts threads only through this."""

    def now_s(self) -> float:
        """Seconds from some fixed moment."""
        return time.perf_counter()

    def sleep(self, seconds: float) -> None:
        """Returns at once for 0 or less."""
        time.sleep(max(seconds, 0))

    def wait_for(
        self, changed: threading.Condition, is_ready: Callable[[], object], timeout_s: float
    ) -> None:
        """As `changed.wait_for`."""
        changed.wait_for(is_ready, timeout_s)

    def start(self, work: Callable[[], None]) -> threading.Thread:
        """Runs the work beside the caller."""
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def join(self, thread: threading.Thread, timeout_s: float) -> None:
        """Waits for a thread from `start` to end."""
        thread.join(max(timeout_s, 0))
