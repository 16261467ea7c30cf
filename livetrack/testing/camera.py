"""A scripted camera, for testing programs that use livetrack."""

import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass

import cv2

from livetrack.images import Array


@dataclass(frozen=True)
class _Fault:
    seconds: float


class Stall(_Fault):
    """Reads hang."""


class Freeze(_Fault):
    """The last picture comes again and again."""


class Unplug(_Fault):
    """Reads fail, and the camera cannot be opened. It must then be opened anew."""


class FakeCamera:
    """Plays pictures and faults in real time. Give it to `open_source`, which ends when it does.

    Like a real camera, it grants no request for a size or a rate; `requested` holds them.
    """

    def __init__(self, script: Iterable[Array | _Fault], fps: float = 30.0) -> None:
        self.fps = fps
        self.requested: dict[int, float] = {}
        self.connections = 0
        self._script = iter(script)
        self._lock = threading.Lock()
        self._picture: Array | None = None
        self._fault: _Fault | None = None
        self._fault_ends_s = self._due_s = 0.0

    def connect(self) -> "_Connection":
        """A new connection, which is closed while the camera is unplugged."""
        self.connections += 1
        return _Connection(self, not isinstance(self._present_fault(), Unplug))

    def _present_fault(self) -> _Fault | None:
        return self._fault if time.perf_counter() < self._fault_ends_s else None

    def _next(self) -> Array | _Fault | None:
        """What the next frame time brings."""
        with self._lock:
            self._due_s = max(self._due_s + 1 / self.fps, time.perf_counter())
            time.sleep(max(self._due_s - time.perf_counter(), 0))
            while (fault := self._present_fault()) is None:
                step = next(self._script, None)
                if step is None:
                    raise EOFError
                if not isinstance(step, _Fault):
                    self._picture = step
                    return step
                self._fault, self._fault_ends_s = step, time.perf_counter() + step.seconds
            return self._picture if isinstance(fault, Freeze) else fault


class _Connection:
    def __init__(self, camera: FakeCamera, is_open: bool) -> None:
        self._camera, self._is_open = camera, is_open

    def isOpened(self) -> bool:  # noqa: N802
        return self._is_open

    def read(self) -> tuple[bool, Array | None]:
        step = self._camera._next() if self._is_open else None
        if isinstance(step, Stall):
            time.sleep(max(self._camera._fault_ends_s - time.perf_counter(), 0))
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
