"""A finite video, on disk or at an address. It gives every frame, with its own time."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import cv2

from livetrack.capture import decoding
from livetrack.capture.containers import Damage, damage_in
from livetrack.capture.source import Source
from livetrack.config import CaptureConfig
from livetrack.errors import SourceError
from livetrack.images import Array, check_size
from livetrack.results import Frame

_log = logging.getLogger("livetrack")

# A failed read is one bad packet, or the end, where trying again costs microseconds.
_READ_TRIES = 2000
# One that takes this long has timed out.
_TIMED_OUT_S = 10.0
# FFmpeg renders text files as videos, with these codecs.
_TEXT_CODECS = ("ansi", "bint", "xbin", "idf")
# A step this many times those on both sides of it is a hole, not a change of rate.
_HOLE_STEPS = 1.5
# The last few pictures leave a decoder with no timestamp, in healthy AVI and MPEG files too.
_MOST_HELD_FRAMES = 4
# Each decoder thread holds frames of its own, and two keep up with any one tracker.
_MOST_DECODE_THREADS = 2
# In larger pictures those threads keep two cores busy by themselves, and one more frame would only
# cost memory. Motion JPEG has no such threads.
_MOST_PIXELS_READ_AHEAD = 1280 * 1024
# OpenCV seeks by the nominal rate, so it can land late where the rate varies. We then aim earlier.
_SEEK_LEADS_S = (0.1, 2.0, 20.0, 200.0)


class _Decoded(NamedTuple):
    image: Array
    stamp_s: float
    failed_reads: int  # Just before this picture.


def _opened(path: Path) -> cv2.VideoCapture:
    threads = min(max(cv2.getNumThreads(), 1), _MOST_DECODE_THREADS)
    name = decoding.opencv_name(path)
    if decoding.has_ffmpeg():
        return cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])
    return cv2.VideoCapture(name)


class Video(Source):
    """Takes over an opened capture. `path` is its file, if that is on disk."""

    def __init__(
        self, name: str, capture: decoding.Capture, config: CaptureConfig, path: Path | None = None
    ) -> None:
        super().__init__(name, config.rotate_deg)
        self._capture, self._path = capture, path
        self.can_seek, self._first_index = path is not None, 0
        self._has_sought = self._has_bad_stamps = False
        try:
            self._ahead = self._start()
            self.has_one_frame = len(self._ahead) == 1
            is_small = math.prod(self._ahead[0].image.shape[:2]) <= _MOST_PIXELS_READ_AHEAD
            self._may_read_ahead = is_small or decoding.format_of(capture) == "MJPG"
            self.expected_frames = decoding.stated_frames(capture)
            self._is_stamped = self.has_one_frame or self._has_stamps()
            self.fps = self._rate(config)
        except BaseException:
            capture.release()
            raise
        self._timeline.step_s = self._step_s = 1 / self.fps

    @classmethod
    def from_file(cls, path: Path, config: CaptureConfig) -> Self:
        """Opens a file with FFmpeg, or without it with the system's own codecs."""
        return cls(str(path), _opened(path), config, path)

    def _start(self) -> deque[_Decoded]:
        """The first few pictures, which show whether the timestamps are real."""
        capture = self._capture
        ahead: deque[_Decoded] = deque()
        if capture.isOpened() and decoding.format_of(capture) not in _TEXT_CODECS:
            check_size(
                capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
            )
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            while len(ahead) < _MOST_HELD_FRAMES and (decoded := self._decode()):
                ahead.append(decoded)
                if decoded.stamp_s > ahead[0].stamp_s:
                    break
        if ahead:
            return ahead
        if not decoding.has_ffmpeg():
            raise SourceError(f"cannot decode {self.name}: {decoding.NO_FFMPEG}")
        raise SourceError(
            f"{self.name} is not a video, or is too damaged to open; "
            "give a video such as MP4 or MKV, or a picture"
        )

    def _has_stamps(self) -> bool:
        advances = self._ahead[-1].stamp_s > self._ahead[0].stamp_s
        return advances and not decoding.invents_stamps(self._capture)

    def _rate(self, config: CaptureConfig) -> float:
        stated_fps = self._capture.get(cv2.CAP_PROP_FPS)
        nominal_fps = stated_fps if 0 < stated_fps <= 1000 else config.fps_or_usual
        if self._is_stamped:
            return nominal_fps
        if config.fps is None and self.expected_frames is None:
            raise SourceError(
                f"{self.name} holds no timestamps; "
                "give the rate that it was filmed at, with --fps or capture.fps"
            )
        return config.fps or nominal_fps

    def _decode(self) -> _Decoded | None:
        for failed_reads in range(_READ_TRIES):
            started_s = time.perf_counter()
            ok, image = self._capture.read()
            if ok and image is not None:
                image = decoding.square_pixels(image, self._capture)
                return _Decoded(image, decoding.stamp_of(self._capture), failed_reads)
            if not self._path and time.perf_counter() - started_s > _TIMED_OUT_S:
                raise SourceError(f"{self.name} stopped sending before its end; download it first")
        return None

    def _rewind(self, time_s: float) -> None:
        assert self._path
        self._has_sought = True
        # Times that had to be repaired are known only by counting from the start.
        self._has_bad_stamps |= self._timeline.mended > _MOST_HELD_FRAMES
        if self._is_stamped and self.expected_frames and not self._has_bad_stamps:
            for aim_s in (time_s - lead_s for lead_s in _SEEK_LEADS_S if lead_s < time_s):
                self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * aim_s)
                if (first := self._decode()) and 0 < first.stamp_s <= time_s:
                    self._ahead, self._first_index = (
                        deque([first]),
                        round(first.stamp_s / self._step_s),
                    )
                    return
        self._capture.release()
        self._capture = _opened(self._path)
        self._ahead, self._first_index = self._start(), 0

    def _read(self) -> Iterator[Frame]:
        index, failed_reads, holes_s, end_s = self._first_index, 0, 0.0, 0.0
        steps_s = deque([self._step_s] * 3, maxlen=3)
        while decoded := self._ahead.popleft() if self._ahead else self._decode():
            stamp_s = decoded.stamp_s if self._is_stamped else round(index * self._step_s, 6)
            # A long lead-in of sound makes the very first read fail.
            failed_reads += max(decoded.failed_reads - (index == 0), 0)
            if stamp_s > end_s:
                steps_s.append(stamp_s - end_s)
                end_s, usual_s = stamp_s, max(steps_s[0], steps_s[2])
                holes_s += steps_s[1] - usual_s if steps_s[1] > _HOLE_STEPS * usual_s else 0.0
            yield Frame(decoded.image, stamp_s, index)
            index += 1
            del decoded  # Make room for the next.
        if self._has_sought:
            return  # What was skipped would pass for damage.
        unread = (self.expected_frames or 0) - index
        short_s = (self.expected_frames or 0) * self._step_s - end_s - steps_s[-1]
        self._report(failed_reads, holes_s, max(short_s, 0.0) if unread > 0 else 0.0)

    def _report(self, failed_reads: int, holes_s: float, short_s: float) -> None:
        """Healthy files have holes and end early too, so these count only beside seen damage."""
        damage = damage_in(self._path) if self._path and (holes_s or short_s) else None
        if failed_reads or damage:
            self.lost_s = max(holes_s, failed_reads * self._step_s)
            self.lost_s += short_s if damage is Damage.CUT_SHORT or not self.lost_s else 0.0
        if self.lost_s:
            how = "cut short" if damage is Damage.CUT_SHORT else "damaged"
            _log.warning("%s is %s: about %.2f s of it were lost", self.name, how, self.lost_s)
        if not self._path and short_s > 1:
            _log.warning("the pictures of %s end %.0f s before its stated end", self.name, short_s)
        if self._timeline.mended > _MOST_HELD_FRAMES:
            _log.warning(
                "%s: %d timestamps were missing, repeated or went back; time went on at its pace",
                *(self.name, self._timeline.mended),
            )

    def close(self) -> None:
        """Lets go of the file."""
        super().close()
        self._ahead.clear()
        self._capture.release()
