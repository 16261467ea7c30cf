"""Videos, pictures and folders of pictures. A file gives every frame, with its own time."""

import logging
import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import cv2

from livetrack.capture.source import Source
from livetrack.errors import ImageError, SourceError
from livetrack.images import PICTURE_SUFFIXES, Array, check_size, read_picture
from livetrack.results import Frame

_log = logging.getLogger("livetrack")

# A failed read is one bad packet, or the end, where trying again costs microseconds.
_READ_TRIES = 2000
# FFmpeg renders text files as videos, with these codecs.
_TEXT_CODECS = (b"ansi", b"bint", b"xbin", b"idf\0")
# A step this many times those on both sides of it is a gap, not a change of rate.
_GAP_STEPS = 2.5
# These containers state a length that includes the sound, which may outlast the pictures.
_LENGTH_SLACK_S = {".mkv": 0.3, ".webm": 0.3, ".flv": 1.5, ".ts": 1.5, ".mts": 1.5, ".mpg": 1.5}
# Each decoder thread holds frames of its own, and two keep up with any one tracker.
_MOST_DECODE_THREADS = 2


class Timeline:
    """Makes a file's timestamps increase, keeping them wherever they already do."""

    def __init__(self, step_s: float) -> None:
        self.step_s = step_s
        self.mended = 0
        self.time_s: float | None = None
        self._stamp_s = 0.0

    def place(self, stamp_s: float) -> float:
        if self.time_s is None:
            self.time_s = max(stamp_s, 0.0)
        elif stamp_s > self.time_s + 1e-6:
            self.time_s = stamp_s
        else:
            own_step_s = stamp_s - self._stamp_s
            self.time_s += own_step_s if own_step_s > 1e-5 else self.step_s
            self.mended += 1
        self._stamp_s = stamp_s
        return round(self.time_s, 6)


class VideoFile(Source):
    def __init__(self, path: Path, assumed_fps: float) -> None:
        super().__init__(str(path))
        threads = min(max(cv2.getNumThreads(), 1), _MOST_DECODE_THREADS)
        # An absolute path cannot be taken for one of FFmpeg's protocols. As bytes, it may hold
        # names that are not UTF-8, which crash OpenCV as text.
        name: str = os.fsencode(path.absolute())  # type: ignore[assignment]
        self._capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])
        try:
            self._first = self._start()
        except (SourceError, ImageError):
            self._capture.release()
            raise
        fps, count = (
            self._capture.get(cv2.CAP_PROP_FPS),
            self._capture.get(cv2.CAP_PROP_FRAME_COUNT),
        )
        self.fps = fps if 0 < fps <= 1000 else assumed_fps
        self.expected_frames = int(count) if 0 < count < 1e9 else None
        self._timeline = Timeline(1 / self.fps)

    def _start(self) -> tuple[Array, int] | None:
        capture = self._capture
        codec = (int(capture.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little")
        if capture.isOpened() and codec not in _TEXT_CODECS:
            check_size(
                capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
            )
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            if first := self._decode():
                return first
        raise SourceError(
            f"{self.name} is not a video, or is too damaged to open; "
            "give a video such as MP4 or MKV, or a picture"
        )

    def _decode(self) -> tuple[Array, int] | None:
        """The next picture, and how many reads failed before it."""
        for failures in range(_READ_TRIES):
            ok, image = self._capture.read()
            if ok:
                return image, failures
        return None

    def _read(self) -> Iterator[Frame]:
        index, steps_s = 0, deque([self._timeline.step_s] * 2, maxlen=3)
        decoded, self._first = self._first, None
        while decoded:
            image, failures = decoded
            before_s = self._timeline.time_s
            time_s = self._timeline.place(self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            failed_s = failures * self._timeline.step_s
            self.lost_s += failed_s
            if before_s is not None:
                steps_s.append(max(time_s - before_s - failed_s, self._timeline.step_s))
                usual_s = max(steps_s[0], steps_s[2])
                self.lost_s += steps_s[1] - usual_s if steps_s[1] > _GAP_STEPS * usual_s else 0.0
            yield Frame(image, time_s, index)
            index += 1
            del image, decoded  # Make room for the next.
            decoded = self._decode()
        self._report(index, steps_s[-1])

    def _report(self, count: int, step_s: float) -> None:
        timeline = self._timeline
        if self.expected_frames and count < self.expected_frames:
            short_s = self.expected_frames * timeline.step_s - (timeline.time_s or 0.0) - step_s
            slack_s = _LENGTH_SLACK_S.get(Path(self.name).suffix.lower(), 0.0)
            self.lost_s += short_s if short_s > max(slack_s, _GAP_STEPS * step_s) else 0.0
        if self.lost_s:
            _log.warning(
                "%s is damaged or has gaps: about %.2f s (%d frames) of it were lost",
                *(self.name, self.lost_s, round(self.lost_s / timeline.step_s)),
            )
        if timeline.mended:
            _log.warning(
                "%s: %d timestamps were missing, repeated or went back; %.4g fps was assumed",
                *(self.name, timeline.mended, self.fps),
            )

    def close(self) -> None:
        super().close()
        self._capture.release()


def pictures_in(folder: Path) -> list[Path]:
    """In the order a person would number them: 2 before 10."""

    def natural(path: Path) -> list[str | int]:
        parts = re.split(r"([0-9]+)", path.name.lower())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    found = [path for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES]
    return sorted(sorted(path for path in found if not path.name.startswith(".")), key=natural)


class Pictures(Source):
    """One picture, or the frames of a video kept as a folder of pictures."""

    def __init__(self, path: Path, fps: float) -> None:
        super().__init__(str(path))
        self.is_still = not path.is_dir()
        self._paths = [path] if self.is_still else pictures_in(path)
        self._still = read_picture(path) if self.is_still else None
        if not self._paths:
            raise SourceError(f"{path} holds no pictures; for videos, use `livetrack analyze`")
        self.fps, self.expected_frames, self._step_s = fps, len(self._paths), 1 / fps

    def _read(self) -> Iterator[Frame]:
        unreadable = 0
        for index, path in enumerate(self._paths):
            image = self._still
            try:
                image = read_picture(path) if image is None else image
            except SourceError as error:
                _log.warning("%s", error)
                unreadable += 1
                self.lost_s += self._step_s
            yield Frame(image, round(index * self._step_s, 6), index)
        if unreadable == len(self._paths):
            raise SourceError(f"no picture in {self.name} can be read; save them as PNG or JPEG")
