"""The window and its keys. Every call is made from the loop's own thread, as macOS demands."""

import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import cv2

from livetrack.capture.source import Source
from livetrack.config import Config
from livetrack.errors import OutputError
from livetrack.figure.classes import FigureModel
from livetrack.images import Array
from livetrack.loop import Controls, Output, Step
from livetrack.output.files import unused_path, write_picture
from livetrack.output.recording import RecordingSwitch
from livetrack.output.sound import AlarmSound
from livetrack.output.view import View

_log = logging.getLogger("livetrack")

TITLE = "livetrack"
_LONGEST_SIDE_PX = (800, 1280)
_ESCAPE = "\x1b"
_TOGGLES = {"m": "mirror", "t": "terrain", "k": "sketch", "h": "help", "?": "help"}
_NOTICE_S, _RATE_INTERVAL_S, _LEAST_FRAME_S, _PAUSED_WAIT_MS = 2.0, 0.5, 1 / 75, 30
_PROBE_TIMEOUT_S = 30


def why_no_window() -> str | None:
    if not cv2.currentUIFramework():
        return "this OpenCV is a headless build (install opencv-python in its place)"
    if sys.platform != "linux":
        return None
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "there is no display"
    # Qt aborts the whole process if the display is dead, so another process tries it first.
    probe = [sys.executable, "-P", "-c", "import cv2; cv2.namedWindow('probe')"]
    try:
        subprocess.run(probe, capture_output=True, check=True, timeout=_PROBE_TIMEOUT_S)
    except subprocess.SubprocessError:
        return "the display cannot be opened"
    return None


def _stamped_path(suffix: str) -> Path:
    return unused_path(time.strftime("livetrack-%Y%m%d-%H%M%S"), suffix)


class Window(Output):
    def __init__(
        self,
        source: Source,
        config: Config,
        figure_model: FigureModel,
        controls: Controls,
        recording: RecordingSwitch,
        sound: AlarmSound,
    ) -> None:
        self._source, self._controls = source, controls
        self._recording, self._sound = recording, sound
        self._view = View(config, figure_model, _LONGEST_SIDE_PX)
        self._view.mirror = (
            source.is_camera if config.window.mirror is None else config.window.mirror
        )
        self._paused = source.is_still
        self._step: Step | None = None
        self._canvas: Array | None = None
        self._was_visible = False
        self._notice, self._notice_until_s = "", 0.0
        self._speed, self._frames, self._tracking_s = "", 0, 0.0
        self._counted_since_s, self._shown_s = time.monotonic(), 0.0

    def on_step(self, step: Step) -> None:
        self._count(step)
        self._view.note(step.result)
        if self._step is None or not self._paused:
            self._step = step
        # No screen shows more frames than this, so a file need not wait for them to be drawn.
        if time.monotonic() - self._shown_s > _LEAST_FRAME_S:
            self._show(self._step, 1)
        # A pause holds a file back. On a live source only the picture stops, not the monitor.
        while self._paused and not (self._source.is_live or self._controls.stop):
            self._show(self._step, _PAUSED_WAIT_MS)

    def _count(self, step: Step) -> None:
        self._frames += 1
        self._tracking_s += step.tracking_s
        elapsed_s = time.monotonic() - self._counted_since_s
        if elapsed_s > _RATE_INTERVAL_S or self._step is None:
            rate = f"{self._frames / elapsed_s:.0f} fps   " if self._step else ""
            self._speed = f"{rate}{1000 * self._tracking_s / self._frames:.2f} ms"
            self._frames, self._tracking_s, self._counted_since_s = 0, 0.0, time.monotonic()

    def _status(self) -> str:
        parts = [
            self._speed,
            "h: help",
            "PAUSED" * self._paused,
            "RECORDING" * self._recording.is_on,
        ]
        parts += [
            "muted" * self._sound.muted,
            self._notice * (time.monotonic() < self._notice_until_s),
        ]
        return "   ".join(filter(None, parts))

    def _show(self, step: Step, wait_ms: int) -> None:
        if self._canvas is None:
            cv2.namedWindow(TITLE, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
        self._shown_s = time.monotonic()
        self._canvas = self._view.render(step, self._status())
        cv2.imshow(TITLE, self._canvas)
        key = cv2.waitKey(wait_ms)
        if self._was_closed():
            self._controls.stop = True
        elif key >= 0:
            try:
                self._press(chr(key & 0xFF).lower(), self._canvas)
            except OutputError as error:
                self._tell(str(error))

    def _was_closed(self) -> bool:
        try:
            visible = cv2.getWindowProperty(TITLE, cv2.WND_PROP_VISIBLE)
        except cv2.error:
            return self._was_visible
        # GTK always says -1, and macOS says 0 for a window that is only minimised.
        self._was_visible |= visible > 0
        return self._was_visible and visible == 0 and sys.platform != "darwin"

    def _press(self, key: str, canvas: Array) -> None:
        if key in ("q", _ESCAPE):
            self._controls.stop = True
        elif key in (" ", "p"):
            self._paused = not self._paused
        elif key in _TOGGLES:
            setattr(self._view, _TOGGLES[key], not getattr(self._view, _TOGGLES[key]))
        elif key == "x":
            self._sound.muted = not self._sound.muted
        elif key == "a":
            self._controls.set_ahead = True
            self._tell("this direction is now ahead")
        elif key == "s":
            write_picture(path := _stamped_path(".png"), canvas)
            self._tell(f"saved {path}")
        elif key == "r" and self._recording.is_on:
            self._recording.close()
            self._tell("stopped recording")
        elif key == "r":
            self._recording.start(path := _stamped_path(".mkv"))
            self._tell(f"recording to {path}")

    def _tell(self, notice: str) -> None:
        _log.info("%s", notice)
        self._notice, self._notice_until_s = notice, time.monotonic() + _NOTICE_S

    def close(self) -> None:
        if self._canvas is not None:
            cv2.destroyAllWindows()
