"""Writing a recording beside the loop, so that encoding and the disk do not hold it up."""

import logging
import math
import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Self

from livetrack.capture import matroska
from livetrack.capture.recording import WRITTEN_BY, encode_frame, kept_jpeg
from livetrack.config import Config
from livetrack.errors import ImageError, OutputError, writing
from livetrack.images import checked
from livetrack.results import Frame

_log = logging.getLogger("livetrack")

# What waits in memory is what a crash loses, so it is bounded in time as well as in count.
_MOST_WAITING_FRAMES, _LONGEST_WAIT_S = 12, 0.6
_ENCODERS = 2
# Players seek to the index point before the time sought, and decode on from there.
_CUE_INTERVAL_S = 1.0


class _File:
    """A recording on disk. Its header always states the length so far, in case we are killed."""

    def __init__(self, path: Path, lossless: bool) -> None:
        self._file = path.open("wb")
        self._layout = matroska.Layout(WRITTEN_BY, 1, 1, lossless)
        # The header states the size, which only the first picture tells.
        self._before_header: list[bytes] | None = []
        self._size_bytes = len(matroska.header(self._layout))
        self._cues: list[tuple[float, int]] = []
        self._frames = 0

    def append(
        self, cluster: bytes, time_s: float, shape: tuple[int, ...] | None, is_cameras: bool
    ) -> None:
        layout = self._layout
        if self._frames and time_s > 0:
            layout.frame_s = time_s / self._frames
        layout.duration_s, self._frames = time_s + layout.frame_s, self._frames + 1
        if shape and (not self._cues or time_s >= self._cues[-1][0] + _CUE_INTERVAL_S):
            self._cues.append((time_s, self._size_bytes))
        if shape and self._before_header is not None:
            layout.height_px, layout.width_px = shape[:2]
            layout.lossless_codec = b"MJPG" if is_cameras else b"MPNG"
            self._begin()
        self._write(cluster)

    def _begin(self) -> None:
        clusters, self._before_header = self._before_header, None
        if clusters is not None:
            self._file.writelines([matroska.header(self._layout), *clusters])

    def _write(self, content: bytes) -> None:
        self._size_bytes += len(content)
        if self._before_header is not None:
            self._before_header.append(content)
            return
        self._file.write(content)
        if self._file.seekable():
            self._file.seek(0)
            self._file.write(matroska.header(self._layout))
            self._file.seek(self._size_bytes)
        self._file.flush()

    def close(self) -> None:
        with self._file:
            self._begin()
            cues = matroska.cues(self._cues) if self._cues else b""
            self._layout.cues_at = self._size_bytes if cues else None
            self._layout.end_at = self._size_bytes + len(cues)
            self._write(cues)


class Recorder:
    """Saves frames with their times, for `replay` and `open_source`. Close it, or use `with`.

    `add` waits when encoding falls behind. With `may_miss` it never does: a frame that finds no
    room is left out, and counted in `missed`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        config: Config | None = None,
        *,
        overwrite: bool = False,
        may_miss: bool = False,
    ) -> None:
        config, path = config or Config(), Path(path)
        self.path, self.missed = path, 0
        self.rotate_deg: int = config.capture.rotate_deg  # How far the frames have been turned.
        self._config, self._may_miss, self._is_closed = config.record, may_miss, False
        with writing(path):
            if path.is_file() and not overwrite:
                raise OutputError(f"{path} exists; choose another name, or give overwrite=True")
            self._file = _File(path, config.record.lossless)
        if path.suffix.lower() != ".mkv":
            _log.warning("%s will be a Matroska video; players expect the ending .mkv", path)
        self._encoders = ThreadPoolExecutor(_ENCODERS)
        self._writer = ThreadPoolExecutor(1)
        self._room = threading.Semaphore(_MOST_WAITING_FRAMES)
        self._waiting_since_s: dict[int, float] = {}
        self._start_s: float | None = None
        self._error: OutputError | None = None
        self._missed_set_ahead, self._missed_next_faces = False, 0

    def add(self, frame: Frame) -> None:
        """Queues a copy of a frame. A missed frame's keys pass to the next."""
        self._raise_error()
        if self._is_closed:
            raise OutputError(f"the recording {self.path} is closed; start another")
        if not (isinstance(frame, Frame) and math.isfinite(frame.time_s)):
            raise ImageError(
                "a recorder takes livetrack.Frame(image, time_s, index), with a finite time"
            )
        image = None if frame.image is None else checked(frame.image).copy()
        # NumPy's numbers would fail later, beside the loop, where the frame would be lost unseen.
        frame = replace(frame, image=image, time_s=float(frame.time_s), index=int(frame.index))
        set_ahead = self._missed_set_ahead = self._missed_set_ahead or frame.set_ahead
        self._missed_next_faces += frame.next_face
        now_s = time.perf_counter()
        late = now_s - min(self._waiting_since_s.copy().values(), default=now_s) > _LONGEST_WAIT_S
        if (self._may_miss and late) or not self._room.acquire(blocking=not self._may_miss):
            if not self.missed:
                _log.warning("the recording cannot keep up, and is missing frames")
            self.missed += 1
            return
        frame = replace(frame, set_ahead=bool(set_ahead), next_face=bool(self._missed_next_faces))
        self._missed_set_ahead = False
        self._missed_next_faces -= frame.next_face
        self._waiting_since_s[frame.index] = now_s
        start_s = self._start_s = frame.time_s if self._start_s is None else self._start_s
        encoded = self._encoders.submit(encode_frame, frame, self._config, start_s, self.rotate_deg)
        self._writer.submit(self._write, frame, frame.time_s - start_s, encoded)

    def _write(self, frame: Frame, played_s: float, encoded: Future[bytes]) -> None:
        try:
            with writing(self.path):
                shape = None if frame.image is None else frame.image.shape
                is_cameras = bool(kept_jpeg(frame, self._config))
                if shape and is_cameras and self.rotate_deg % 180:
                    shape = shape[1], shape[0]  # It is stored unturned.
                self._file.append(encoded.result(), played_s, shape, is_cameras)
        except OutputError as error:
            self._error = error
        finally:
            self._waiting_since_s.pop(frame.index, None)
            self._room.release()

    def _raise_error(self) -> None:
        if self._error:
            raise self._error

    def close(self) -> None:
        """Writes what is waiting, and the index."""
        if self._is_closed:
            return
        self._is_closed = True
        self._writer.shutdown()
        self._encoders.shutdown()
        with writing(self.path):
            self._file.close()
        self._raise_error()
        if self.missed:
            _log.warning(
                "%s missed %d frames; record a smaller size, as JPEG, or to a faster disk",
                *(self.path, self.missed),
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
