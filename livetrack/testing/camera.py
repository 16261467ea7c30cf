"""A scripted camera, for testing programs that use livetrack."""

import math
import threading
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from livetrack.capture.scheduling import Scheduler
from livetrack.images import Array
from livetrack.testing.virtual_time import VirtualScheduler

# A sum of frame times may fall this far short of the end of a fault that it should meet.
_ROUNDING_S = 1e-9


@dataclass(frozen=True)
class _Fault:
    seconds: float

    def __post_init__(self) -> None:
        if not self.seconds >= 0:
            raise ValueError(f"a fault lasts 0 seconds or more, not {self.seconds!r}")


class Stall(_Fault):
    """Reads hang."""


class Freeze(_Fault):
    """The last picture comes again and again."""


class Unplug(_Fault):
    """Reads fail, and the camera cannot be opened. It must then be opened anew."""


class FakeCamera:
    """Plays pictures and faults. Give it to `open_source` or `replay`, which end when it does.

    With `virtual_clock`, nothing waits, no frame is dropped, and the times are the same every run.
    Like a real camera, it grants no request for a size or a rate; `requested` holds them.
    """

    def __init__(
        self,
        script: Iterable[Array | bytes | _Fault],
        fps: float = 30.0,
        virtual_clock: bool = False,
    ) -> None:
        if not 0 < fps < math.inf:
            raise ValueError(f"fps must be over 0, not {fps!r}")
        self.scheduler = VirtualScheduler() if virtual_clock else Scheduler()
        self.fps = fps
        self.requested: dict[int, float] = {}
        self.connections = 0
        self._script = iter(script)
        self._lock = threading.Lock()
        self._picture: Array | None = None
        self._fault: _Fault | None = None
        self._fault_ends_s = self._due_s = -math.inf

    def sleep(self, seconds: float) -> None:
        """Lets time pass on the camera's clock, as slow work on a frame would."""
        self.scheduler.sleep(seconds)

    def connect(self) -> "_Connection":
        """A new connection, which is closed while the camera is unplugged."""
        self.connections += 1
        return _Connection(self, not isinstance(self._present_fault(), Unplug))

    def _present_fault(self) -> _Fault | None:
        return self._fault if self.scheduler.now_s() < self._fault_ends_s - _ROUNDING_S else None

    def _next(self) -> Array | _Fault | None:
        """What the next frame time brings."""
        with self._lock:
            due_s = self._due_s = max(self._due_s + 1 / self.fps, self.scheduler.now_s())
        self.sleep(due_s - self.scheduler.now_s())
        with self._lock:
            while (fault := self._present_fault()) is None:
                step = next(self._script, None)
                if step is None:
                    raise EOFError
                if isinstance(step, bytes):  # As V4L2 hands a JPEG over.
                    step = np.frombuffer(step, np.uint8)[None]
                if not isinstance(step, _Fault):
                    self._picture = step
                    return step
                self._fault, self._fault_ends_s = step, self.scheduler.now_s() + step.seconds
            return self._picture if isinstance(fault, Freeze) else fault


class _Connection:
    def __init__(self, camera: FakeCamera, is_open: bool) -> None:
        self._camera, self._is_open = camera, is_open

    def isOpened(self) -> bool:  # noqa: N802
        return self._is_open

    def read(self) -> tuple[bool, Array | None]:
        step = self._camera._next() if self._is_open else None
        if isinstance(step, Stall):
            self._camera.sleep(self._camera._fault_ends_s - self._camera.scheduler.now_s())
        if isinstance(step, Unplug):
            self._is_open = False
        if step is None or isinstance(step, _Fault):
            return False, None
        return True, step.copy()

    def get(self, prop: int, /) -> float:
        return self._camera.fps if prop == cv2.CAP_PROP_FPS else -1.0

    def set(self, prop: int, value: float, /) -> bool:
        self._camera.requested[prop] = value
        return True

    def release(self) -> None:
        self._is_open = False
