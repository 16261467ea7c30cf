"""What every source of frames has in common."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import cv2

from livetrack.results import Frame

# FFmpeg and OpenCV print their own complaints, stream addresses included. Ours name the cause.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

# A path made of an address keeps only one of its two slashes.
_ADDRESS = re.compile(
    r"([a-z][a-z0-9+.-]+://|(?:rtsps?|rtmps?|https?):/)(?:.*@)?([^\s/?#@]*)(\S*)", re.IGNORECASE
)


def silence_opencv() -> None:
    # OpenCV 4.12 has this function at the top; later releases moved it.
    module: Any = getattr(cv2.utils, "logging", cv2)
    module.setLogLevel(0)


def is_address(text: str) -> bool:
    return _ADDRESS.match(text) is not None


def redact(text: str) -> str:
    """Cuts each address down to its host. Cameras take passwords in the path and query too."""
    return _ADDRESS.sub(lambda found: found[1] + found[2] + ("/..." if found[3] else ""), text)


class Source(ABC):
    """An iterator of frames. Close it, or use it in a `with` block."""

    name: str
    is_live = False
    is_camera = False
    is_still = False
    fps: float | None = None  # Nominal; each frame carries its true time.
    expected_frames: int | None = None  # Only a hint.

    def __init__(self, name: str) -> None:
        self.name = name
        self.dropped = 0  # Live frames that a newer one replaced.
        self.lost_s = 0.0  # Time in a file for which nothing could be decoded.
        self._frames = self._read()

    @abstractmethod
    def _read(self) -> Iterator[Frame]: ...

    def close(self) -> None:
        self._frames = iter(())

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        return next(self._frames)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
