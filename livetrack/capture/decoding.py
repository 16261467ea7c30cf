"""Reading pictures and their timestamps through OpenCV, from files, streams and cameras alike."""

import math
import os
from pathlib import Path
from typing import Protocol, runtime_checkable

import cv2

from livetrack.images import Array

NO_FFMPEG = (
    "this OpenCV was built without FFmpeg; "
    "install one that has it, such as with pip install 'opencv-python==4.12.*'"
)
# What FFmpeg makes up for a run of bare JPEG pictures.
_INVENTED_FPS = 25


@runtime_checkable
class Capture(Protocol):
    """The part of `cv2.VideoCapture` that a source uses."""

    def isOpened(self) -> bool:  # noqa: N802
        """Whether the device or file could be opened."""

    def read(self) -> tuple[bool, Array | None]:
        """Whether a picture came, and the picture."""

    def get(self, prop: int, /) -> float:
        """A `cv2.CAP_PROP_` value; 0 or less if it is not known."""

    def set(self, prop: int, value: float, /) -> bool:
        """Asks for a value, which may not be granted whatever this gives."""

    def release(self) -> None:
        """Lets go of the device or file."""


def has_ffmpeg() -> bool:
    """Some wheels lack it. The system's own codecs then read and write the usual files."""
    return cv2.videoio_registry.hasBackend(cv2.CAP_FFMPEG)


def opencv_name(path: Path) -> str:
    """A file's name as OpenCV needs it."""
    # An absolute path cannot be taken for one of FFmpeg's protocols. As bytes, it may hold
    # names that are not UTF-8, which crash OpenCV as text.
    return os.fsencode(path.absolute())  # type: ignore[return-value]


def format_of(capture: Capture) -> str:
    """The four letters of the codec or pixel format, or nothing if they are not letters."""
    code = (max(int(capture.get(cv2.CAP_PROP_FOURCC)), 0) % 2**32).to_bytes(4, "little")
    return code.rstrip(b"\0").decode() if code.strip(b" \0").isalnum() else ""


def stated_frames(capture: Capture) -> int | None:
    """The length that the container states. Live streams and raw files state none."""
    count = capture.get(cv2.CAP_PROP_FRAME_COUNT)
    return int(count) if 0 < count < 1e9 else None


def stamp_of(capture: Capture) -> float:
    """The timestamp in seconds of the picture just read; 0 or less if it has none."""
    return round(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 6)


def invents_stamps(capture: Capture) -> bool:
    """Whether this is bare JPEG pictures, which FFmpeg stamps at a rate of its own."""
    fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    # An unknown length comes out as -2**63 ticks. Matroska, which has stamps, ticks in ms.
    is_matroska = math.isclose(count, -(2**63) * fps / 1000, rel_tol=1e-3)
    is_bare = stated_frames(capture) is None and fps == _INVENTED_FPS and not is_matroska
    return is_bare and format_of(capture) == "MJPG"


def square_pixels(image: Array, capture: Capture) -> Array:
    """The picture as a player shows it. One side is stretched, so that no detail is lost."""
    pixel_width, pixel_height = (
        capture.get(side) for side in (cv2.CAP_PROP_SAR_NUM, cv2.CAP_PROP_SAR_DEN)
    )
    # Under 1% moves no result, and past 4:1 is a damaged header.
    if not (pixel_width > 0 < pixel_height and 0.01 < abs(pixel_width / pixel_height - 1) <= 3):
        return image
    ratio = max(pixel_width / pixel_height, 1 / 4)
    if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90:
        ratio = 1 / ratio
    return cv2.resize(image, None, fx=max(ratio, 1), fy=max(1 / ratio, 1))
