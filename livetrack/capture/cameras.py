"""Opening a camera through OpenCV, and opening the same one again."""

import logging
from collections.abc import Iterator
from typing import Protocol, runtime_checkable

import cv2

from livetrack.capture import devices, macos
from livetrack.capture.decoding import Capture, format_of
from livetrack.capture.devices import Device
from livetrack.capture.live import Feed, LiveSource
from livetrack.capture.scheduling import Scheduler
from livetrack.config import CaptureConfig
from livetrack.errors import SourceError

_log = logging.getLogger("livetrack")

_INDICES_TO_PROBE = 10
# A camera's first reads may fail while it starts.
_READS_TO_PROBE = 2


@runtime_checkable
class Connectable(Protocol):
    """A camera that is not OpenCV's, such as `livetrack.testing.FakeCamera`.

    If it has a `scheduler`, it is captured on that one's clock.
    """

    def connect(self) -> Capture:
        """A new connection. Its `read` raises EOFError when the camera is done for good."""


def _ask_for_mode(capture: Capture, backend: int, config: CaptureConfig) -> Capture:
    fourcc = [(cv2.CAP_PROP_FOURCC, float(cv2.VideoWriter.fourcc(*config.format)))]
    size = [
        (cv2.CAP_PROP_FRAME_WIDTH, config.width_px),
        (cv2.CAP_PROP_FRAME_HEIGHT, config.height_px),
    ]
    rate = [(cv2.CAP_PROP_FPS, config.fps_or_usual)]
    # The format usually goes first: most cameras offer large sizes at full rate only as MJPG.
    requests = [*fourcc, *size, *rate]
    if backend == cv2.CAP_DSHOW:  # Any later request would restart it as YUY2, at 10 fps or less.
        requests = [*rate, *size, *fourcc]
    if backend == cv2.CAP_MSMF:  # It picks the camera's format itself; ours would be its output.
        requests = [*size, *rate]
    for prop, value in requests:
        capture.set(prop, value)
    return capture


def _connect(device: Device, config: CaptureConfig) -> Capture:
    return _ask_for_mode(cv2.VideoCapture(device.index, device.backend), device.backend, config)


def _connect_undecoded(device: Device, config: CaptureConfig) -> Capture:
    capture = _connect(device, config)
    # V4L2 then hands over the camera's bytes. No other back end promises that.
    if device.backend == cv2.CAP_V4L2 and format_of(capture) in ("MJPG", "JPEG"):
        capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    return capture


def _by_index(config: CaptureConfig) -> dict[int, Device] | None:
    lists = [devices.list_devices(backend) for backend in devices.backends_for(config)]
    if all(listed is None for listed in lists):
        return None
    return {device.index: device for listed in reversed(lists) for device in listed or ()}


def open_camera(index: int, config: CaptureConfig) -> LiveSource:
    """The camera that has this number now. It stays that camera, whatever number it gets."""
    macos.ask_for_camera_permission()
    listed = (_by_index(config) or {}).get(index)
    device = listed or Device(index, devices.backends_for(config)[0], "")
    name = f"camera {index} ({device.name})" if listed else f"camera {index}"
    _log.info("opening %s", name)
    capture = _connect_undecoded(device, config)
    if not capture.isOpened():
        absent = "there is none; see `livetrack cameras`, or try `livetrack demo`"
        raise SourceError(f"cannot open {name}: {devices.why_closed(device) if listed else absent}")
    had_twin = sum(map(device.is_twin_of, devices.list_devices(device.backend) or ())) > 1

    def reconnect() -> Capture | None:
        present = devices.list_devices(device.backend) or []
        if listed:
            found = devices.find_again(device, had_twin, present)
        else:  # Whatever is listed under its number now is another camera.
            found = None if any(other.index == index for other in present) else device
        return _connect_undecoded(found, config) if found else None

    feed = Feed(
        name,
        capture,
        reconnect,
        macos.notice_devices,
        is_camera=True,
        hint=devices.NO_PICTURES_HINT,
        scheduler=Scheduler(),
    )
    return LiveSource(feed, config)


def open_connectable(camera: Connectable, config: CaptureConfig) -> LiveSource:
    """A camera that makes its own connections."""

    def connect() -> Capture:
        return _ask_for_mode(camera.connect(), cv2.CAP_ANY, config)

    _log.info("opening the camera")
    if not (capture := connect()).isOpened():
        raise SourceError("cannot open the camera; plug it in")
    scheduler = getattr(camera, "scheduler", Scheduler())
    feed = Feed("the camera", capture, connect, is_camera=True, scheduler=scheduler)
    return LiveSource(feed, config)


def describe_cameras(config: CaptureConfig) -> Iterator[tuple[Device, str]]:
    """Each camera, with the mode in which it gave a picture or else why it gave none."""
    macos.ask_for_camera_permission()
    listed, backend = _by_index(config), devices.backends_for(config)[0]
    unnamed = {index: Device(index, backend, "camera") for index in range(_INDICES_TO_PROBE)}
    for _, device in sorted((unnamed if listed is None else listed).items()):
        capture = _connect(device, config)
        is_there = listed is not None or capture.isOpened()
        try:
            mode = _mode_of(capture)
        finally:
            capture.release()
        if is_there:
            yield device, mode or f"unusable: {devices.why_closed(device)}"


def _mode_of(capture: Capture) -> str | None:
    for _ in range(_READS_TO_PROBE):
        ok, image = capture.read()
        if ok and image is not None:
            fps = capture.get(cv2.CAP_PROP_FPS)
            parts = [f"{image.shape[1]}x{image.shape[0]}", format_of(capture)]
            return " ".join(filter(None, [*parts, f"{fps:g} fps" * (fps > 0)]))
    return None
