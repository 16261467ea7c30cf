"""`open_source`: from what the user names to the right kind of source."""

import os
from pathlib import Path
from typing import Protocol, runtime_checkable

from livetrack.capture.devices import Capture, ask_for_mode, connect_camera, connect_stream
from livetrack.capture.files import Pictures, VideoFile
from livetrack.capture.live import LiveSource
from livetrack.capture.recording import Recording, recording_version
from livetrack.capture.source import Source, is_address, redact
from livetrack.config import CaptureConfig, Config
from livetrack.errors import SourceError
from livetrack.images import PICTURE_SUFFIXES

_MOST_CAMERAS = 100  # OpenCV reads the hundreds of an index as a back end.


@runtime_checkable
class Connectable(Protocol):
    """A camera that is not OpenCV's, such as `livetrack.testing.FakeCamera`."""

    def connect(self) -> Capture: ...


def open_source(
    source: int | str | os.PathLike[str] | Connectable = 0, config: Config | None = None
) -> Source:
    """Opens a camera (index or device path), a stream, a video, a picture or a folder of them."""
    capture = (config or Config()).capture
    if isinstance(source, Connectable):
        connect = source.connect
        return LiveSource("the camera", lambda: ask_for_mode(connect(), capture), capture, True)
    if not isinstance(source, int | str | os.PathLike) or source == "":
        raise SourceError(
            f"{source!r:.40} is no source; give a camera number, a path or an address"
        )
    if isinstance(source, int) or (isinstance(source, str) and source.isdecimal()):
        if not 0 <= int(source) < _MOST_CAMERAS:
            raise SourceError(f"there is no camera {source}; see `livetrack cameras`")
        return _camera(int(source), capture)
    text = os.fspath(source)
    if is_address(text):
        return LiveSource(redact(text), lambda: connect_stream(text, capture), capture, False)
    if text.startswith(("/dev/video", "/dev/v4l/")):
        return _camera(text, capture)
    return open_file(Path(text), capture)


def _camera(device: int | str, config: CaptureConfig) -> Source:
    def connect() -> Capture:
        return ask_for_mode(connect_camera(device, config), config)

    return LiveSource(f"camera {device}", connect, config, True)


def open_file(path: Path, config: CaptureConfig) -> Source:
    try:
        if path.is_dir() or path.suffix.lower() in PICTURE_SUFFIXES:
            return Pictures(path, config.fps_or_usual)
        if path.exists() and not path.is_file():
            raise SourceError(f"{path} is neither a file nor a camera; see `livetrack cameras`")
        version = recording_version(path)
        return VideoFile(path, config.fps_or_usual) if version is None else Recording(path, version)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}; check the path") from error
