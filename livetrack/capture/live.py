"""Cameras and streams: always the newest frame, and a watchdog that reconnects."""

import logging
import threading
import time
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from livetrack.capture.devices import Capture, format_of
from livetrack.capture.source import Source
from livetrack.config import CaptureConfig
from livetrack.errors import SourceError
from livetrack.images import Array, checked
from livetrack.results import Frame

_log = logging.getLogger("livetrack")

_BLIND_FRAME_INTERVAL_S = 0.05
_RETRY_INTERVAL_S = 0.5
_WARM_UP_S = 6.0
_RATE_AFTER_S = 2.0
_FAILED_READS_BEFORE_GIVING_UP, _FAILED_READ_PAUSE_S = 10, 0.02
_MOST_STUCK_READERS = 8
_CLOSE_WAIT_S = 2.0


class _Slot:
    """Holds the newest picture until it is taken."""

    def __init__(self) -> None:
        self._ready = threading.Condition()
        self._content: tuple[Array, float] | None = None
        self._newest: Array | None = None
        self.received = 0
        self.ended = False

    def put(self, image: Array) -> bool:
        """Refuses a repeat: no sensor gives the same pixels twice, but a frozen feed does."""
        arrived_s, before = time.monotonic(), self._newest
        if before is not None and _identical(before, image):
            return False
        with self._ready:
            self._content, self._newest = (image, arrived_s), image.copy()
            self.received += 1
            self._ready.notify()
        return True

    def take(self, timeout_s: float) -> tuple[Array, float, int] | None:
        with self._ready:
            self._ready.wait_for(lambda: self._content is not None, timeout_s)
            content, self._content = self._content, None
            return (*content, self.received) if content else None


def _identical(first: Array, second: Array) -> bool:
    return np.array_equal(first[::32], second[::32]) and np.array_equal(first, second)


class _Reader(threading.Thread):
    """Drains one connection. It releases the capture itself, since a read may hang for long."""

    def __init__(self, connect: Callable[[], Capture], slot: _Slot) -> None:
        super().__init__(daemon=True)
        self._connect, self._slot = connect, slot
        self.abandoned = False
        self.has_delivered = False
        self.active_s = time.monotonic()
        self.start()

    def run(self) -> None:
        capture, failures = self._connect(), 0
        try:
            while capture.isOpened() and failures < _FAILED_READS_BEFORE_GIVING_UP:
                ok, image = capture.read()
                if self.abandoned:
                    break
                failures = 0 if ok else failures + 1
                if ok and image is not None and self._slot.put(image):
                    self.active_s, self.has_delivered = time.monotonic(), True
                else:
                    time.sleep(0.001 if ok else _FAILED_READ_PAUSE_S)
        except EOFError:
            self._slot.ended = True
        except cv2.error:
            pass  # The watchdog treats this like any other dead connection.
        finally:
            capture.release()


class LiveSource(Source):
    """Frames are stamped as they arrive. While it is stalled, their `image` is None."""

    is_live = True

    def __init__(
        self, name: str, connect: Callable[[], Capture], config: CaptureConfig, is_camera: bool
    ) -> None:
        super().__init__(name)
        self.is_camera = is_camera
        self._connect, self._config = connect, config
        self._slot = _Slot()
        _log.info("opening %s", name)
        capture = connect()
        if not capture.isOpened():
            capture.release()
            fix = (
                "see `livetrack cameras`, close other programs that use it, or try `livetrack demo`"
            )
            fix = fix if is_camera else "check the address, the password and the network"
            raise SourceError(f"cannot open {name}; {fix}")
        self._format = format_of(capture)
        self._start_s = time.monotonic()
        self._readers = [_Reader(lambda: capture, self._slot)]

    def _read(self) -> Iterator[Frame]:
        index, taken, time_s, blind = 0, 0, 0.0, False
        first_s: float | None = None
        seen_s = self._start_s
        while True:
            ended = self._slot.ended
            newest = self._slot.take(_BLIND_FRAME_INTERVAL_S)
            image, now_s = None, time.monotonic()
            if newest:
                image, now_s, received = checked(newest[0]), newest[1], newest[2]
                self.dropped += received - taken - 1
                first_s = now_s if first_s is None else first_s
                taken, seen_s = received, now_s
                self._report_mode(image, taken - 1, now_s - first_s)
                if blind:
                    _log.warning("%s is giving pictures", self.name)
            elif ended:
                return
            else:
                self._mend(now_s)
                if now_s - seen_s < self._config.stall_s:
                    continue
                if not blind:
                    _log.warning("%s gives no new pictures; trying until it does", self.name)
            blind = image is None
            time_s = round(max(now_s - self._start_s, time_s + 1e-4), 6)
            yield Frame(image, time_s, index)
            index += 1

    def _report_mode(self, image: Array, steps: int, elapsed_s: float) -> None:
        if self.fps is None and elapsed_s > _RATE_AFTER_S:
            self.fps, config = steps / elapsed_s, self._config
            size = f"{config.width_px}x{config.height_px}"
            asked = f" (asked for {size} {config.format} at {config.fps_or_usual:g})"
            mode = f"{image.shape[1]}x{image.shape[0]} {self._format}".strip()
            _log.info(
                "%s delivers %s at %.1f fps%s", self.name, mode, self.fps, asked * self.is_camera
            )

    def _mend(self, now_s: float) -> None:
        """Replaces a connection that has died, or has been silent for too long."""
        reader = self._readers[-1]
        patience_s = self._config.stall_s if reader.has_delivered else _WARM_UP_S
        if now_s - reader.active_s < (patience_s if reader.is_alive() else _RETRY_INTERVAL_S):
            return
        reader.abandoned = True
        stuck = [reader for reader in self._readers if reader.is_alive()]
        if len(stuck) >= _MOST_STUCK_READERS:
            return
        if self.is_camera:
            # macOS opens cameras on the main thread only. A stream may block, so it connects aside.
            capture = self._connect()
            self._readers = [*stuck, _Reader(lambda: capture, self._slot)]
        else:
            self._readers = [*stuck, _Reader(self._connect, self._slot)]

    def close(self) -> None:
        super().close()
        deadline_s = time.monotonic() + _CLOSE_WAIT_S
        for reader in self._readers:
            reader.abandoned = True
        for reader in self._readers:
            reader.join(max(deadline_s - time.monotonic(), 0))
