"""`open_source`: from what the user names to the right kind of source."""

import logging
import os
import re
from contextlib import suppress
from pathlib import Path

from livetrack.capture.cameras import Connectable, open_camera, open_connectable
from livetrack.capture.files import Pictures, pictures_in
from livetrack.capture.recording import Recording, recording_version
from livetrack.capture.source import Source, is_address, redact
from livetrack.capture.table import TABLE_SUFFIXES, SavedTable
from livetrack.capture.video import Video
from livetrack.config import CaptureConfig, Config
from livetrack.errors import SourceError
from livetrack.images import PICTURE_SUFFIXES

_log = logging.getLogger("livetrack")

_MOST_CAMERAS = 100  # OpenCV reads the hundreds of an index as a back end.


def open_source(
    source: int | str | os.PathLike[str] | Connectable = 0, config: Config | None = None
) -> Source:
    """Opens a camera (index or device path), a stream, a video, a picture or a folder of them."""
    capture = (config or Config()).capture
    if isinstance(source, Connectable):
        return open_connectable(source, capture)
    if not isinstance(source, int | str | os.PathLike) or source == "":
        raise SourceError(
            f"{source!r:.40} is no source; give a camera number, a path or an address"
        )
    if (index := _camera_index(source)) is not None:
        if not 0 <= index < _MOST_CAMERAS:
            raise SourceError(f"there is no camera {index}; see `livetrack cameras`")
        return open_camera(index, capture)
    return _open_named(str(source) if isinstance(source, int) else os.fspath(source), capture)


def open_recorded(source: str | os.PathLike[str] | Connectable, config: Config) -> Source:
    """Like `open_source`, but takes a table too, and refuses what would never end.

    A number is a file's name here.
    """
    if isinstance(source, Connectable):
        return open_connectable(source, config.capture)
    if not isinstance(source, int):
        if path := table_path(os.fspath(source)):
            return SavedTable(path, config)
        opened = _open_named(os.fspath(source), config.capture)
        if not opened.is_live:
            return opened
        opened.close()
    raise SourceError(f"{redact(str(source))} is live; record it first, with --record")


def table_path(name: str) -> Path | None:
    """The saved table that a name stands for, if it does."""
    path = local_path(name)
    return path if path and path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir() else None


def local_path(name: str) -> Path | None:
    """The file or folder that a name or a file:// address stands for; None for other addresses."""
    if not (is_address(name) or name.lower().startswith("file:/")):
        return Path(name)
    if not name.lower().startswith("file:"):
        return None
    from urllib.request import url2pathname  # Slow to load, and few runs need it.

    return Path(url2pathname(re.sub(r"(?i)^file:(//(localhost)?(?=/))?", "", name)))


def _camera_index(source: int | str | os.PathLike[str]) -> int | None:
    if isinstance(source, int):
        return source
    if isinstance(source, str) and source.isdecimal():
        # Frames are often kept in numbered folders. A file named `1` is more likely a stray.
        is_plain = source == str(int(source)) and int(source) < _MOST_CAMERAS
        has_frames = (
            os.path.isdir(source) and os.access(source, os.R_OK) and pictures_in(Path(source))
        )
        if not (has_frames or (os.path.exists(source) and not is_plain)):
            return int(source)
        if is_plain:
            _log.warning("reading the folder %s; for the camera, run from elsewhere", source)
    # Links, such as those in /dev/v4l/by-id, lead to the device.
    device = re.fullmatch(r"/dev/video(\d+)", os.path.realpath(source))
    return int(device[1]) if device else None


def _open_named(name: str, config: CaptureConfig) -> Source:
    if path := local_path(name):
        return open_file(path, config)
    from livetrack.capture.streams import open_address  # It loads urllib, which is slow.

    _log.info("opening %s", redact(name))
    return open_address(name, config)


def open_file(path: Path, config: CaptureConfig) -> Source:
    """Opens a video, a recording, a picture or a folder of pictures."""
    try:
        if path.is_dir() or path.suffix.lower() in PICTURE_SUFFIXES:
            return Pictures(path, config)
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise SourceError(f"{path} is a table, which has no pictures; give it to `replay`")
        if path.exists() and not path.is_file():
            raise SourceError(f"{path} is neither a file nor a camera; see `livetrack cameras`")
        if (version := recording_version(path)) is not None:
            return Recording(path, version, config.rotate_deg)
        video = Video.from_file(path, config)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}; check the path") from error
    if video.has_one_frame:
        # A picture under another name: FFmpeg would not turn it upright.
        with suppress(SourceError):
            picture = Pictures(path, config)
            video.close()
            return picture
    return video
