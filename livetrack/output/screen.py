"""A window in a process of its own.

When the display is dead or dies, Qt ends the whole process, which would leave our files
unfinished. And while a window is dragged on Windows, its thread stands still, as would the alarms.
"""

import math
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from livetrack.errors import OutputError
from livetrack.images import Array

TITLE = "livetrack"
_OPEN_TIMEOUT_S, _CLOSE_TIMEOUT_S = 30.0, 1.0
# Longer than a usual frame, so that keys come with the pictures and cost no exchange of their own.
_KEY_POLL_S = 0.04
# A larger window gets a picture of this many pixels, which it stretches.
_MOST_PIXELS = 2560 * 1600
_SLOT_BYTES = 3 * _MOST_PIXELS
_LEAST_SIDE_PX = 16
# As X11, Windows and macOS number them.
_NAMED_KEYS = {
    **dict.fromkeys((0xFF51, 0x250000, 0xF702), "left"),
    **dict.fromkeys((0xFF53, 0x270000, 0xF703), "right"),
}


def why_no_window() -> str | None:
    """What rules a window out before trying, if anything."""
    if not cv2.currentUIFramework():
        from importlib.metadata import packages_distributions

        # The builds share their files, so removing one alone breaks the other.
        installed = " ".join(sorted({"opencv-python", *packages_distributions().get("cv2", ())}))
        fix = f"pip uninstall -y {installed}, then pip install --prefer-binary opencv-python"
        return f"this OpenCV is a headless build (for a window, run {fix})"
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return "there is no display" if sys.platform == "linux" and not has_display else None


def key_of(code: int) -> str:
    """A `cv2.waitKeyEx` code as a lower-case character, `left` or `right`; empty for any other."""
    # GTK puts Num Lock and Shift above bit 16, and Windows its arrows. X11's are from 0xFF00 up.
    code = code & 0xFFFF or code
    return chr(code).lower() if 0 < code < 128 else _NAMED_KEYS.get(code, "")


class Screen:
    """Shows the newest picture, and collects keys. No call but the first waits for the display."""

    def __init__(self) -> None:
        if why := why_no_window():
            raise OutputError(why)
        from multiprocessing.shared_memory import SharedMemory  # Slow to load.

        # Two slots: we fill one while the window reads the other. A pipe would cost a millisecond.
        try:
            self._shared = SharedMemory(create=True, size=2 * _SLOT_BYTES)
        except OSError as error:
            raise OutputError(f"there is no shared memory ({error.strerror})") from error
        script = str(Path(__file__).with_name("screen_process.py"))
        command = [sys.executable, "-P", script, TITLE, self._shared.name]
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        # In its own session, the terminal's signals reach only us, and we close it in turn.
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=quiet, start_new_session=True
        )
        self._lock, self._free_offset = threading.Lock(), 0
        self._waiting_shape: tuple[int, ...] | None = None
        self._wanted_size: tuple[int, int] | None = None
        self._codes: deque[int] = deque()
        self._wake, self._answered = threading.Event(), threading.Event()
        self.screen_size = self._size = (0, 0)
        self.is_full = False  # Set it to fill the screen.
        self.is_closed = False  # By the user.
        self.is_lost = False  # With the display.
        self._thread = threading.Thread(target=self._exchange, daemon=True)
        self._thread.start()
        has_answered = self._answered.wait(_OPEN_TIMEOUT_S)
        with suppress(FileNotFoundError):
            self._shared.unlink()  # From here on, no picture can outlive the two processes.
        if not has_answered or self.is_lost:
            self.close()
            raise OutputError("the display cannot be opened")

    def _exchange(self) -> None:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        try:
            with requests, answers:
                self.screen_size = pickle.load(answers)
                while not self.is_closed:
                    self._wake.clear()
                    pickle.dump(self._next_request(), requests)
                    requests.flush()
                    self._take(pickle.load(answers))
                    self._answered.set()
                    self._wake.wait(_KEY_POLL_S)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.is_lost = True
            self._answered.set()

    def _next_request(self) -> tuple[object, ...]:
        with self._lock:
            place = self._waiting_shape and (self._free_offset, self._waiting_shape)
            if place:
                self._free_offset = _SLOT_BYTES - self._free_offset
            size, self._wanted_size, self._waiting_shape = self._wanted_size, None, None
        return place, size, self.is_full

    def _take(self, answer: tuple[int, tuple[int, int] | None] | None) -> None:
        if answer is None:
            self.is_closed = True
            return
        code, size = answer
        if code >= 0:
            self._codes.append(code)
        with self._lock:
            if size and min(size) >= _LEAST_SIDE_PX and not self._wanted_size:
                self._size = size

    @property
    def size(self) -> tuple[int, int]:
        """The width and height at which to draw. Any other is stretched, slowly and coarsely."""
        width, height = self._size
        scale = min(math.sqrt(_MOST_PIXELS / (width * height)), 1)
        return int(width * scale), int(height * scale)

    def resize(self, size: tuple[int, int]) -> None:
        """Asks for a width and height. The user and the window manager may choose another."""
        with self._lock:
            self._size = self._wanted_size = size

    def show(self, picture: Array) -> None:
        """Copies a BGR picture for the window."""
        with self._lock:
            np.ndarray(picture.shape, np.uint8, self._shared.buf, self._free_offset)[:] = picture
            self._waiting_shape = picture.shape
        self._wake.set()

    def next_key(self) -> str:
        """The oldest key pressed and not yet taken; empty if there is none."""
        return key_of(self._codes.popleft()) if self._codes else ""

    def close(self) -> None:
        """Takes the window away."""
        self.is_closed = True
        self._wake.set()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSE_TIMEOUT_S)
        self._process.kill()
        self._process.wait()
        self._shared.close()
