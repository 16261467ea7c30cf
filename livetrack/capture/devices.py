"""Opening cameras and streams through OpenCV."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import cv2

from livetrack.config import CaptureConfig
from livetrack.images import Array

# With hardware transforms on, Windows can take minutes to open a camera.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")

_BACKENDS = {
    "auto": cv2.CAP_ANY,
    "v4l2": cv2.CAP_V4L2,
    "msmf": cv2.CAP_MSMF,
    "dshow": cv2.CAP_DSHOW,
    "avfoundation": cv2.CAP_AVFOUNDATION,
}
_STREAM_OPEN_TIMEOUT_MS = 5000
_INDICES_TO_PROBE = 10


@runtime_checkable
class Capture(Protocol):
    """The part of `cv2.VideoCapture` that a live source uses."""

    def isOpened(self) -> bool: ...  # noqa: N802
    def read(self) -> tuple[bool, Array | None]: ...
    def get(self, prop: int, /) -> float: ...
    def set(self, prop: int, value: float, /) -> bool: ...
    def release(self) -> None: ...


def connect_camera(device: int | str, config: CaptureConfig) -> Capture:
    backend = _BACKENDS[config.backend]
    if backend == cv2.CAP_ANY and sys.platform == "linux":
        # Otherwise FFmpeg takes a device path, and ignores what is asked of it.
        backend = cv2.CAP_V4L2
    return cv2.VideoCapture(device, backend)


def ask_for_mode(capture: Capture, config: CaptureConfig) -> Capture:
    # The format goes first: most cameras offer large sizes at full rate only as MJPG.
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*config.format))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, config.width_px)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, config.height_px)
    capture.set(cv2.CAP_PROP_FPS, config.fps_or_usual)
    return capture


def connect_stream(address: str, config: CaptureConfig) -> Capture:
    # Time-outs take effect only through the constructor; the default is 30 s.
    options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _STREAM_OPEN_TIMEOUT_MS]
    options += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(1500 * config.stall_s)]
    # Each further decoder thread would delay the picture by a frame.
    options += [cv2.CAP_PROP_N_THREADS, 1]
    return cv2.VideoCapture(address, cv2.CAP_FFMPEG, options)


def format_of(capture: Capture) -> str:
    code = (max(int(capture.get(cv2.CAP_PROP_FOURCC)), 0) % 2**32).to_bytes(4, "little")
    return code.decode() if code.strip().isalnum() else ""


@dataclass(frozen=True)
class Camera:
    index: int
    name: str
    width_px: int
    height_px: int
    fps: float
    format: str


def list_cameras(config: CaptureConfig) -> Iterator[Camera]:
    """The cameras that open, each in the mode that it grants."""
    linux = [path.name.removeprefix("video") for path in Path("/dev").glob("video[0-9]*")]
    numbers = sorted(int(number) for number in linux if number.isdecimal())
    for index in numbers or range(_INDICES_TO_PROBE):
        capture = connect_camera(index, config)
        if capture.isOpened():
            ask_for_mode(capture, config)
            label = Path(f"/sys/class/video4linux/video{index}/name")
            yield Camera(
                index,
                label.read_text().strip() if label.exists() else "camera",
                int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)),
                int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)),
                max(capture.get(cv2.CAP_PROP_FPS), 0.0),
                format_of(capture),
            )
        capture.release()
