"""The window and its keys."""

import logging
import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from livetrack.capture.source import Source
from livetrack.config import Config
from livetrack.errors import OutputError
from livetrack.figure.classes import FigureModel
from livetrack.images import Array
from livetrack.loop import Controls, Output, Step
from livetrack.output.files import unused_path, write_picture
from livetrack.output.messages import Caption
from livetrack.output.recording import RecordingSwitch
from livetrack.output.screen import Screen
from livetrack.output.sound import AlarmSound
from livetrack.output.times import clock_text
from livetrack.output.view import Look, View, window_size
from livetrack.results import Event

_log = logging.getLogger("livetrack")

KEYS = {
    "space": "pause",
    "left, right": "seek 5 s in a file; paused, a frame",
    "f": "full screen",
    "m": "mirror",
    "t": "terrain and pits",
    "k": "side panel, with the sketches",
    "tab": "follow the next face",
    "a": "take this direction as ahead",
    "r": "start or stop recording",
    "s": "save a snapshot",
    "x": "mute the alarm",
    "h": "this help",
    "q": "quit",
}
_ESCAPE = "\x1b"
_TOGGLES = {"m": "mirror", "t": "terrain", "k": "panel", "h": "help"}
_SEEK_S = 5.0
# Shorter than any frame, and longer than the rounding of their times.
_JUST_BEFORE_S = 1e-4
# A screen shows no more frames than the second allows, so a file need not wait for more.
_RATE_INTERVAL_S, _LEAST_FRAME_S, _PAUSED_FRAME_S = 0.5, 1 / 75, 0.03


def _stamped_path(suffix: str) -> Path:
    return unused_path(time.strftime("livetrack-%Y%m%d-%H%M%S"), suffix)


def _drawable(text: str) -> str:
    """OpenCV 4 draws ASCII alone, and a name that is not UTF-8 crashes any OpenCV."""
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


class Window(Output):
    """Shows the view and obeys the keys. Without a display it raises an `OutputError`."""

    def __init__(
        self,
        source: Source,
        config: Config,
        figure_model: FigureModel,
        controls: Controls,
        recording: RecordingSwitch,
        sound: AlarmSound,
        captions: Sequence[Caption] = (),
    ) -> None:
        self._source, self._controls = source, controls
        self._recording, self._sound = recording, sound
        self._view, mirror = View(config, figure_model, KEYS, captions), config.window.mirror
        self._view.look = Look(mirror=source.is_camera if mirror is None else mirror)
        self._title = _drawable(source.name if source.is_live else Path(source.name).name)
        self._paused, self._may_step = source.is_still, False
        self._step: Step | None = None
        self._has_pictures = False
        self._speed, self._frames, self._tracking_s = "", 0, 0.0
        self._counted_since_s, self._shown_s = time.perf_counter(), 0.0
        self._screen = Screen()
        self._screen.resize(window_size((9, 16), self._screen.screen_size))

    def on_step(self, step: Step) -> None:
        """Shows the frame. A pause holds a file back; of a live source, only the picture."""
        self._count(step)
        if not self._has_pictures and step.frame.image is not None:
            self._has_pictures = True
            self._screen.resize(window_size(step.frame.image.shape, self._screen.screen_size))
        if self._step is None or not (self._paused and self._source.is_live):
            self._view.note(step.result)
            self._step = step
        self._may_step = False
        if time.perf_counter() - self._shown_s > _LEAST_FRAME_S:
            self._show(self._step)
        while self._paused and not (self._source.is_live or self._controls.stop or self._may_step):
            time.sleep(_PAUSED_FRAME_S)
            self._show(self._step)

    def on_events(self, events: Sequence[Event]) -> None:
        """Lists them in the side panel."""
        self._view.note_events(events)

    def on_seek(self) -> None:
        """Clears what came before."""
        self._view.forget()

    def _count(self, step: Step) -> None:
        self._frames += 1
        self._tracking_s += step.tracking_s
        elapsed_s = time.perf_counter() - self._counted_since_s
        if elapsed_s > _RATE_INTERVAL_S and self._step:
            tracking_ms = 1000 * self._tracking_s / self._frames
            self._speed = f"{self._frames / elapsed_s:.0f} fps    {tracking_ms:.2f} ms a frame"
        if elapsed_s > _RATE_INTERVAL_S or not self._step:
            self._frames, self._tracking_s, self._counted_since_s = 0, 0.0, time.perf_counter()

    def _status(self, step: Step) -> str:
        parts = [
            "RECORDING" * self._recording.is_on,
            "muted" * self._sound.muted,
            f"PAUSED at frame {step.frame.index}" if self._paused else self._speed,
            clock_text(step.frame.time_s, decimals=int(self._paused)),
            "h: help",
        ]
        return "    ".join(filter(None, parts))

    def _show(self, step: Step) -> None:
        if self._screen.is_lost:
            # Running on unseen could record a face with nobody knowing.
            raise OutputError("the display has closed; the outputs so far are whole")
        self._shown_s, count = time.perf_counter(), self._source.expected_frames
        progress = (step.frame.index + 1) / count if count and self._source.can_seek else None
        canvas = self._view.render(
            step, self._screen.size, self._title, self._status(step), progress, self._paused
        )
        self._screen.show(canvas)
        if self._screen.is_closed:
            self._controls.stop = True
        # One key for each picture, so that a snapshot shows what the key before it did.
        try:
            self._press(self._screen.next_key(), step, canvas)
        except OutputError as error:
            self._tell(str(error))

    def _press(self, key: str, step: Step, canvas: Array) -> None:
        if key == "f" or (key == _ESCAPE and self._screen.is_full):
            self._screen.is_full = not self._screen.is_full
        elif key in ("q", _ESCAPE):
            self._controls.stop = True
        elif key == " ":
            self._paused = not self._paused
        elif key in ("left", "right") and self._source.can_seek:
            self._move(step.frame.time_s, is_forward=key == "right")
        elif key in _TOGGLES:
            look = self._view.look
            self._view.look = look._replace(**{_TOGGLES[key]: not getattr(look, _TOGGLES[key])})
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

    def _move(self, time_s: float, is_forward: bool) -> None:
        if self._paused and is_forward:
            self._may_step = True
        elif self._recording.is_on:
            self._tell("a recording cannot hold a seek; stop it first, with r")
        else:
            back_s = _JUST_BEFORE_S if self._paused else _SEEK_S
            self._controls.seek_s = time_s + _SEEK_S if is_forward else time_s - back_s
            self._may_step = True
            self._view.messages.tell("the measures start again from here")

    def _tell(self, notice: str) -> None:
        _log.info("%s", notice)
        self._view.messages.tell(_drawable(notice))

    def close(self) -> None:
        """Takes the window away."""
        self._screen.close()
