"""What every source of frames has in common."""

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import cv2

from livetrack.capture.jpeg import JpegFrame, turned
from livetrack.capture.read_ahead import ReadAhead
from livetrack.capture.timeline import Timeline
from livetrack.errors import SourceError
from livetrack.results import Frame

# A path made of an address keeps only one of its two slashes.
_ADDRESS = re.compile(
    r"([a-z][a-z0-9+.-]+://|(?:rtsps?|rtmps?|https?):/)(?:.*@)?([^\s/?#@]*)(\S*)", re.IGNORECASE
)


def silence_opencv() -> None:
    """Stops OpenCV's own log, for processes that are ours alone."""
    # OpenCV 4.12 has this function at the top; later releases moved it.
    module: Any = getattr(cv2.utils, "logging", cv2)
    module.setLogLevel(0)


def is_address(text: str) -> bool:
    """Whether the text starts like a URL."""
    return _ADDRESS.match(text) is not None


def redact(text: str) -> str:
    """Cuts each address down to its host. Cameras take passwords in the path and query too."""
    return _ADDRESS.sub(lambda found: found[1] + found[2] + ("/..." if found[3] else ""), text)


def _from_time(frames: Iterator[Frame], time_s: float) -> Iterator[Frame]:
    held: deque[Frame] = deque()
    for frame in frames:
        if frame.time_s <= time_s:
            held.clear()
        held.append(frame)
        if frame.time_s > time_s:
            break
    while held:
        yield held.popleft()
    yield from frames


class Source(ABC):
    """An iterator of frames, upright and in increasing time. Close it, or use it with `with`."""

    name: str
    is_live = False
    is_camera = False
    is_still = False
    is_bursty = False  # Live, but its frames come several seconds at a time.
    can_seek = False
    _may_read_ahead = True
    fps: float | None = None  # Nominal; each frame carries its true time.
    expected_frames: int | None = None  # Only a hint.

    def __init__(self, name: str, rotate_deg: int = 0) -> None:
        self.name = name
        self.rotate_deg = rotate_deg  # How far the frames are turned from the camera's own.
        self.dropped = 0  # Live frames that a newer one replaced.
        self.lost_s = 0.0  # Time in a file that damage has destroyed.
        self._turn_deg = rotate_deg
        self._is_for_loop, self._in_colour = False, True
        self._timeline = Timeline(1 / 30)
        self._frames: Iterator[Frame] = map(self._placed, self._read())

    @abstractmethod
    def _read(self) -> Iterator[Frame]:
        """The frames as they are stored, each with the stamp that it came with."""

    def prepare_for_loop(self, needs_colour: bool) -> None:
        """From now on a camera's JPEG comes as a `JpegFrame`, and a file is read ahead."""
        self._in_colour = needs_colour
        if not self._is_for_loop:
            self._is_for_loop = True
            self._start_from(self._frames)

    def _start_from(self, frames: Iterator[Frame]) -> None:
        reads_ahead = self._is_for_loop and self.can_seek and self._may_read_ahead
        self._frames = ReadAhead(frames) if reads_ahead and cv2.getNumThreads() > 1 else frames

    def _stop(self) -> None:
        if isinstance(self._frames, ReadAhead):
            self._frames.close()
        self._frames = iter(())

    def _rewind(self, time_s: float) -> None:
        """Makes the next `_read` start at this time or earlier. The nearer, the quicker."""
        raise NotImplementedError

    def seek(self, time_s: float) -> None:
        """The next frame is the one that a player shows at this time. Needs `can_seek`."""
        if not self.can_seek:
            raise SourceError(f"cannot seek in {self.name}; only a file on disk allows it")
        self._stop()
        self._rewind(time_s)
        self._timeline = Timeline(self._timeline.step_s)
        self._start_from(_from_time(map(self._placed, self._read()), time_s))

    def close(self) -> None:
        """Lets go of the file or device. No frame comes after this."""
        self._stop()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        return next(self._frames)

    def _placed(self, frame: Frame) -> Frame:
        if (time_s := self._timeline.place(frame.time_s)) != frame.time_s:
            frame = replace(frame, time_s=time_s)
        if self._turn_deg and frame.image is not None:
            frame = replace(frame, image=turned(frame.image, self._turn_deg))
            if isinstance(frame, JpegFrame):
                frame = replace(frame, turn_deg=self._turn_deg)
        return frame

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
