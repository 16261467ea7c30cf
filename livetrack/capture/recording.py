"""livetrack's own recordings: raw frames with their true times, blind spells and keys."""

import json
import logging
import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from livetrack.capture import jpeg, matroska
from livetrack.capture.source import Source
from livetrack.config import RecordConfig
from livetrack.errors import OutputError, SourceError
from livetrack.images import MAX_PIXELS, checked
from livetrack.results import Frame

_log = logging.getLogger("livetrack")

FORMAT_VERSION = 1
_APPLICATION = "livetrack recording"
WRITTEN_BY = f"{_APPLICATION} {FORMAT_VERSION}"
_HEADER_WITHIN_BYTES = 512
_MOST_CLUSTER_BYTES = 4 * MAX_PIXELS
_SCAN_BYTES = 2**20
# A seek decodes its way from the mark before it.
_MARK_INTERVAL_S = 0.5


def kept_jpeg(frame: Frame, config: RecordConfig) -> bytes:
    """The camera's own JPEG, where that is what a recording stores of the frame."""
    return frame.jpeg if config.lossless and isinstance(frame, jpeg.JpegFrame) else b""


def encode_frame(frame: Frame, config: RecordConfig, start_s: float, rotate_deg: int) -> bytes:
    """A frame's cluster. Players count from `start_s`, while the note keeps the true time."""
    picture = camera_jpeg = kept_jpeg(frame, config)
    if frame.image is not None and not camera_jpeg:
        options = [] if config.lossless else [cv2.IMWRITE_JPEG_QUALITY, config.jpeg_quality]
        try:
            ok, encoded = cv2.imencode(".png" if config.lossless else ".jpg", frame.image, options)
        except cv2.error:
            ok = False
        if not ok:
            raise OutputError("this OpenCV cannot encode the frames; reinstall opencv-python")
        picture = encoded.tobytes()
    fields = {
        "index": frame.index,
        "time_s": frame.time_s,
        "set_ahead": frame.set_ahead,
    }
    fields |= {"camera_jpeg": True} if camera_jpeg else {}
    note = json.dumps(fields | {"next_face": frame.next_face, "rotate_deg": rotate_deg})
    checksum = zlib.crc32(picture, zlib.crc32(note.encode()))
    return matroska.cluster(frame.time_s - start_s, checksum.to_bytes(4) + note.encode(), picture)


def _decode_frame(cluster_body: bytes, in_colour: bool) -> tuple[Frame, int] | None:
    """The frame, and how far the live run turned it. A `JpegFrame` is stored without that turn."""
    signed_note, picture = matroska.split_cluster(cluster_body)
    checksum, note = int.from_bytes(signed_note[:4]), signed_note[4:]
    if not note or zlib.crc32(picture, zlib.crc32(note)) != checksum:
        return None
    fields = json.loads(note)
    if is_cameras := fields.get("camera_jpeg"):
        image = jpeg.decode(picture, in_colour)
    else:
        image = (
            cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_ANYCOLOR) if picture else None
        )
    image = None if image is None else checked(image)
    parts = (
        image,
        fields["time_s"],
        fields["index"],
        fields["set_ahead"],
        fields.get("next_face", False),
    )
    frame = jpeg.JpegFrame(*parts, picture) if is_cameras else Frame(*parts)
    return frame, fields.get("rotate_deg", 0)


def recording_version(path: Path) -> int | None:
    """The format version, or None for any other file."""
    with path.open("rb") as file:
        start = file.read(_HEADER_WITHIN_BYTES)
    # The name must stand as both muxer and writer; a converted copy keeps at most one.
    versions = re.findall(rb"%s (\d+)" % _APPLICATION.encode(), start)
    return int(versions[0]) if len(versions) == 2 else None


class Recording(Source):
    """Replays what the tracker saw. A turn that was made before recording is not made again."""

    can_seek = True

    def __init__(self, path: Path, version: int, rotate_deg: int) -> None:
        super().__init__(str(path), rotate_deg)
        self._asked_deg = rotate_deg
        if version > FORMAT_VERSION:
            raise SourceError(f"{path} is a recording of format {version}; upgrade livetrack")
        self._file = path.open("rb")
        self._marks = [(-math.inf, 0)]  # Times and positions of frames that have been read.

    def _rewind(self, time_s: float) -> None:
        self._file.seek(max(mark for mark in self._marks if mark[0] <= time_s)[1])

    def _read(self) -> Iterator[Frame]:
        file, last, damaged = self._file, None, False
        while _seek_cluster(file):
            start = file.tell()
            size = matroska.size_of(file.read(matroska.CLUSTER_HEAD_BYTES))
            decoded = (
                _decode_frame(file.read(size), self._in_colour)
                if size < _MOST_CLUSTER_BYTES
                else None
            )
            if decoded is None:
                damaged = True
                file.seek(start + 1)
                continue
            frame, recorded_deg = decoded
            if frame.time_s > self._marks[-1][0] + _MARK_INTERVAL_S:
                self._marks.append((frame.time_s, start))
            self.rotate_deg = self._asked_deg or recorded_deg
            stored_deg = 0 if isinstance(frame, jpeg.JpegFrame) else recorded_deg
            self._turn_deg = (self.rotate_deg - stored_deg) % 360
            if not self._is_for_loop:
                frame = Frame(
                    frame.image, frame.time_s, frame.index, frame.set_ahead, frame.next_face
                )
            if last and (missing := frame.index - last.index - 1) > 0:
                self.lost_s += (frame.time_s - last.time_s) * missing / (missing + 1)
            last = Frame(None, frame.time_s, frame.index)
            yield frame
        if last is None:
            raise SourceError(f"the recording {self.name} holds no frames; record it again")
        if self.lost_s:
            _log.warning(
                "%s: %.2f s were lost, to damage or while recording", self.name, self.lost_s
            )
        elif damaged:
            _log.warning("%s: a frame at its start or end is cut short, and was lost", self.name)

    def close(self) -> None:
        """Lets go of the file."""
        super().close()
        self._file.close()


def _seek_cluster(file: BinaryIO) -> bool:
    """Moves to the next cluster, which starts right here unless there is damage."""
    size = len(matroska.CLUSTER_ID)
    while len(block := file.read(size)) >= len(matroska.CLUSTER_ID) and block != matroska.CUES_ID:
        if (found := block.find(matroska.CLUSTER_ID)) >= 0:
            file.seek(found - len(block), 1)
            return True
        if len(block) < size:
            break
        file.seek(1 - len(matroska.CLUSTER_ID), 1)
        size = _SCAN_BYTES
    return False
