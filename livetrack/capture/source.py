"""What every source of frames has in common."""

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import cv2

from livetrack.capture.timeline import Timeline
from livetrack.errors import SourceError
from livetrack.results import Frame

# A path made of an address keeps only one of its two slashes.
_ADDRESS = re.compile(
    r"([a-z][a-z0-9+.-]+://|(?:rtsps?|rtmps?|https?):/)(?:.*@)?([^\s/?#@]*)(\S*)", re.IGNORECASE
)
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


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
    fps: float | None = None  # Nominal; each frame carries its true time.
    expected_frames: int | None = None  # Only a hint.

    def __init__(self, name: str, rotate_deg: int = 0) -> None:
        self.name = name
        self.rotate_deg = rotate_deg  # How far the frames are turned from the camera's own.
        self.dropped = 0  # Live frames that a newer one replaced.
        self.lost_s = 0.0  # Time in a file that damage has destroyed.
        self._turn_deg = rotate_deg
        self._timeline = Timeline(1 / 30)
        self._frames: Iterator[Frame] = map(self._placed, self._read())

    @abstractmethod
    def _read(self) -> Iterator[Frame]:
        """The frames as they are stored, each with the stamp that it came with."""

    def _rewind(self, time_s: float) -> None:
        """Makes the next `_read` start at this time or earlier. The nearer, the quicker."""
        raise NotImplementedError

    def seek(self, time_s: float) -> None:
        """The next frame is the one that a player shows at this time. Needs `can_seek`."""
        if not self.can_seek:
            raise SourceError(f"cannot seek in {self.name}; only a file on disk allows it")
        self._rewind(time_s)
        self._timeline = Timeline(self._timeline.step_s)
        self._frames = _from_time(map(self._placed, self._read()), time_s)

    def close(self) -> None:
        """Lets go of the file or device. No frame comes after this."""
        self._frames = iter(())

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        return next(self._frames)

    def _placed(self, frame: Frame) -> Frame:
        if (time_s := self._timeline.place(frame.time_s)) != frame.time_s:
            frame = replace(frame, time_s=time_s)
        if self._turn_deg and frame.image is not None:
            frame = replace(frame, image=cv2.rotate(frame.image, _TURNS[self._turn_deg]))
        return frame

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
