"""`--video`: the overlay as a video file, or as a picture."""

import shutil
from pathlib import Path

import cv2
import numpy as np

from livetrack.capture.decoding import NO_FFMPEG, has_ffmpeg, opencv_name
from livetrack.capture.source import Source
from livetrack.config import Config
from livetrack.errors import OutputError, writing
from livetrack.images import PICTURE_SUFFIXES, Array
from livetrack.loop import Output, Step
from livetrack.output.files import check_picture_name, write_picture
from livetrack.output.overlay import BAR_HEIGHT, draw
from livetrack.output.pen import Pen
from livetrack.output.trace import Trace

# OpenCV's wheels cannot write H.264.
_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
_LEAST_FREE_BYTES = 2**20
_MOST_REPEATS = 300


def check_video_name(name: str | None) -> None:
    """Refuses a name whose ending is neither a video that we can write nor a picture."""
    suffix = Path(name or ".mp4").suffix.lower()
    if name is None or suffix in _CODECS:
        return
    if suffix not in PICTURE_SUFFIXES:
        raise OutputError(f"no codec can be written to {name}; end it in {', '.join(_CODECS)}")
    check_picture_name(name)


class OverlayVideo(Output):
    """A video has one rate and one size. Frames of a source without a rate are paced by time."""

    def __init__(self, path: Path, source: Source, config: Config) -> None:
        self._path, self._trace = path, Trace(config.eyes.closed_below)
        self._paced = source.fps is None
        self._fps = source.fps or config.capture.fps_or_usual
        self._writer: cv2.VideoWriter | None = None
        self._last: Array | None = None
        self._size = (0, 0)
        self._start_s: float | None = None
        self._written = 0

    def on_step(self, step: Step) -> None:
        """Draws the frame and writes it. A blind one is black."""
        if (image := step.frame.image) is None:
            if self._last is None:
                return
            image = np.zeros_like(self._last)
        self._last = draw(image, step.result, step.state)
        pen = Pen(self._last)
        corner = complex(410 * pen.unit, pen.height - BAR_HEIGHT * pen.unit)
        self._trace.note(step.result)
        self._trace.draw(pen.part(corner, complex(pen.width, pen.height) - corner))
        if self._path.suffix.lower() not in _CODECS:
            return
        if self._writer is None:
            self._writer = self._open(self._last)
        if self._start_s is None:
            self._start_s = step.frame.time_s - self._written / self._fps
        due = round((step.frame.time_s - self._start_s) * self._fps) + 1 - self._written
        for _ in range(min(due, _MOST_REPEATS) if self._paced else 1):
            self._write(self._writer, _fitted(self._last, self._size))

    def on_seek(self) -> None:
        """The video goes on with a cut."""
        self._start_s = None
        self._trace.clear()

    def _open(self, image: Array) -> cv2.VideoWriter:
        # Codecs cut an odd size down, and drop frames of any other size without a word.
        self._size = (image.shape[1] + image.shape[1] % 2, image.shape[0] + image.shape[0] % 2)
        codec = _CODECS[self._path.suffix.lower()]
        backend = cv2.CAP_FFMPEG if has_ffmpeg() else cv2.CAP_ANY
        if self._path.is_char_device():  # OpenCV 4 hides failed writes, and a device has no disk.
            with writing(self._path):
                self._path.write_bytes(b"\0")
        fourcc = cv2.VideoWriter.fourcc(*codec)
        writer = cv2.VideoWriter(opencv_name(self._path), backend, fourcc, self._fps, self._size)
        if not writer.isOpened():
            fix = "try an .avi elsewhere" if has_ffmpeg() else f"try an .avi, since {NO_FFMPEG}"
            raise OutputError(f"OpenCV cannot write {codec} to {self._path}; {fix}")
        return writer

    def _write(self, writer: cv2.VideoWriter, image: Array) -> None:
        # OpenCV 5 returns False on failure; 4 returns None whatever happens.
        outcome: object = writer.write(image)
        self._written += 1
        with writing(self._path):
            self._path.stat()  # It may have gone with its disk.
            is_full = self._path.is_file() and self._free_bytes() < _LEAST_FREE_BYTES
        if is_full:
            raise OutputError(f"cannot write {self._path}: the disk is full; free some space")
        if outcome is False:
            raise OutputError(f"OpenCV failed to write to {self._path}; choose another place")

    def _free_bytes(self) -> int:
        # Windows needs a folder, and a link may lead to another disk.
        return shutil.disk_usage(self._path.resolve().parent).free

    def close(self) -> None:
        """Finishes the video, or writes the picture."""
        if self._writer:
            self._writer.release()
        elif self._last is not None and self._path.suffix.lower() not in _CODECS:
            write_picture(self._path, self._last)


def _fitted(image: Array, size: tuple[int, int]) -> Array:
    if image.shape[1::-1] == size:
        return image
    scale = min(size[0] / image.shape[1], size[1] / image.shape[0])
    return cv2.warpAffine(image, np.array([[scale, 0, 0], [0, scale, 0]]), size)
