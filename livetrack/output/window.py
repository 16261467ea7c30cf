"""The window and its keys."""

import logging
import time
from pathlib import Path

from livetrack.capture.source import Source
from livetrack.config import Config
from livetrack.errors import OutputError
from livetrack.figure.classes import FigureModel
from livetrack.images import Array
from livetrack.loop import Controls, Output, Step
from livetrack.output.files import unused_path, write_picture
from livetrack.output.recording import RecordingSwitch
from livetrack.output.screen import Screen
from livetrack.output.sound import AlarmSound
from livetrack.output.view import View

_log = logging.getLogger("livetrack")

_LONGEST_SIDE_PX = (800, 1280)
_ESCAPE = "\x1b"
_TOGGLES = {"m": "mirror", "t": "terrain", "k": "sketch", "h": "help"}
_NOTICE_S, _RATE_INTERVAL_S, _LEAST_FRAME_S, _PAUSED_FRAME_S = 2.0, 0.5, 1 / 75, 0.03


def _stamped_path(suffix: str) -> Path:
    return unused_path(time.strftime("livetrack-%Y%m%d-%H%M%S"), suffix)


class Window(Output):
    """Shows the overlay and obeys the keys. Without a display it raises an `OutputError`."""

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
        self._notice, self._notice_until_s = "", 0.0
        self._speed, self._frames, self._tracking_s = "", 0, 0.0
        self._counted_since_s, self._shown_s = time.perf_counter(), 0.0
        self._screen = Screen()

    def on_step(self, step: Step) -> None:
        self._count(step)
        self._view.note(step.result)
        if self._step is None or not self._paused:
            self._step = step
        # No screen shows more frames than this, so a file need not wait for them to be drawn.
        if time.perf_counter() - self._shown_s > _LEAST_FRAME_S:
            self._show(self._step)
        # A pause holds a file back. On a live source only the picture stops, not the monitor.
        while self._paused and not (self._source.is_live or self._controls.stop):
            time.sleep(_PAUSED_FRAME_S)
            self._show(self._step)

    def _count(self, step: Step) -> None:
        self._frames += 1
        self._tracking_s += step.tracking_s
        elapsed_s = time.perf_counter() - self._counted_since_s
        if elapsed_s > _RATE_INTERVAL_S or self._step is None:
            rate = f"{self._frames / elapsed_s:.0f} fps   " if self._step else ""
            self._speed = f"{rate}{1000 * self._tracking_s / self._frames:.2f} ms"
            self._frames, self._tracking_s, self._counted_since_s = 0, 0.0, time.perf_counter()

    def _status(self) -> str:
        parts = [
            self._speed,
            "h: help",
            "PAUSED" * self._paused,
            "RECORDING" * self._recording.is_on,
        ]
        parts += [
            "muted" * self._sound.muted,
            self._notice * (time.perf_counter() < self._notice_until_s),
        ]
        return "   ".join(filter(None, parts))

    def _show(self, step: Step) -> None:
        if self._screen.is_lost:
            # Running on unseen could record a face with nobody knowing.
            raise OutputError("the display has closed; the outputs so far are whole")
        self._shown_s = time.perf_counter()
        self._screen.show(canvas := self._view.render(step, self._status()))
        if self._screen.is_closed:
            self._controls.stop = True
        # One key for each picture, so that a snapshot shows what the key before it did.
        try:
            self._press(self._screen.next_key(), canvas)
        except OutputError as error:
            self._tell(str(error))

    def _press(self, key: str, canvas: Array) -> None:
        if key in ("q", _ESCAPE):
            self._controls.stop = True
        elif key == " ":
            self._paused = not self._paused
        elif key in _TOGGLES:
            setattr(self._view, _TOGGLES[key], not getattr(self._view, _TOGGLES[key]))
        elif key == "x":
            self._sound.muted = not self._sound.muted
        elif key == "a":
            self._controls.set_ahead = True
            self._tell("this direction is now ahead")
        elif key == "\t":
            self._controls.next_face = True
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
        self._notice, self._notice_until_s = notice, time.perf_counter() + _NOTICE_S

    def close(self) -> None:
        self._screen.close()
