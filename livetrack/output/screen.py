"""A window in a process of its own.

When the display is dead or dies, Qt ends the whole process, which would leave our files
unfinished. And while a window is dragged on Windows, its thread stands still, as would the alarms.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path

import cv2

from livetrack.errors import OutputError
from livetrack.images import Array

TITLE = "livetrack"
_OPEN_TIMEOUT_S, _CLOSE_TIMEOUT_S = 30.0, 1.0
_KEY_POLL_S = 0.02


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


def character_of(code: int) -> str:
    """The lower-case character of a `cv2.waitKeyEx` code; empty for arrows and the like."""
    # GTK puts Num Lock and Shift above bit 16, and Windows its arrows. X11's are from 0xFF00 up.
    code &= 0xFFFF
    return chr(code).lower() if 0 < code < 128 else ""


class Screen:
    """Shows the newest picture, and collects keys. No call but the first waits for the display."""

    def __init__(self) -> None:
        if why := why_no_window():
            raise OutputError(why)
        command = [sys.executable, "-P", str(Path(__file__).with_name("screen_process.py")), TITLE]
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        # In its own session, the terminal's signals reach only us, and we close it in turn.
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=quiet, start_new_session=True
        )
        self._pictures: deque[Array] = deque(maxlen=1)
        self._codes: deque[int] = deque()
        self._wake, self._answered = threading.Event(), threading.Event()
        self.is_closed = False  # By the user.
        self.is_lost = False  # With the display.
        self._thread = threading.Thread(target=self._exchange, daemon=True)
        self._thread.start()
        if not self._answered.wait(_OPEN_TIMEOUT_S) or self.is_lost:
            self.close()
            raise OutputError("the display cannot be opened")

    def _exchange(self) -> None:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        try:
            with requests, answers:
                while not self.is_closed:
                    self._wake.clear()
                    picture = self._pictures.pop() if self._pictures else None
                    pickle.dump(picture, requests, pickle.HIGHEST_PROTOCOL)
                    requests.flush()
                    if (code := pickle.load(answers)) is None:
                        self.is_closed = True
                    elif code >= 0:
                        self._codes.append(code)
                    self._answered.set()
                    self._wake.wait(_KEY_POLL_S)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.is_lost = True
            self._answered.set()

    def show(self, picture: Array) -> None:
        """The caller must not change the picture afterwards."""
        self._pictures.append(picture)
        self._wake.set()

    def next_key(self) -> str:
        """The oldest character typed and not yet taken; empty if there is none."""
        return character_of(self._codes.popleft()) if self._codes else ""

    def close(self) -> None:
        """Takes the window away."""
        self.is_closed = True
        self._wake.set()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSE_TIMEOUT_S)
        self._process.kill()
        self._process.wait()
