"""Writing a recording beside the loop, so that encoding and the disk do not hold it up."""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from livetrack.capture.recording import encode_frame, encode_header
from livetrack.config import RecordConfig
from livetrack.errors import OutputError, writing
from livetrack.results import Frame

_log = logging.getLogger("livetrack")

# What waits in memory is what a crash loses, so it is bounded in time as well as in count.
_MOST_WAITING_FRAMES, _LONGEST_WAIT_S = 12, 0.6
_ENCODERS = 2


class Recorder:
    """A live source is never kept waiting: a frame that finds no room is missed, and counted."""

    def __init__(self, path: Path, config: RecordConfig, is_live: bool) -> None:
        self.path, self.missed = path, 0
        self._config, self._is_live = config, is_live
        with writing(path):
            self._file = path.open("wb")
        if path.suffix.lower() != ".mkv":
            _log.warning("%s will be a Matroska video; players expect the ending .mkv", path)
        self._encoders = ThreadPoolExecutor(_ENCODERS)
        self._writer = ThreadPoolExecutor(1)
        self._room = threading.Semaphore(_MOST_WAITING_FRAMES)
        self._waiting_since_s: dict[int, float] = {}
        self._before_header: list[bytes] | None = []
        self._error: OutputError | None = None
        self._missed_key = False

    def add(self, frame: Frame) -> None:
        self._raise_error()
        frame = replace(frame, set_ahead=frame.set_ahead or self._missed_key)
        now_s = time.monotonic()
        late = now_s - min(self._waiting_since_s.copy().values(), default=now_s) > _LONGEST_WAIT_S
        if (self._is_live and late) or not self._room.acquire(blocking=not self._is_live):
            if not self.missed:
                _log.warning("the recording cannot keep up, and is missing frames")
            self.missed, self._missed_key = self.missed + 1, frame.set_ahead
            return
        self._missed_key, self._waiting_since_s[frame.index] = False, now_s
        self._writer.submit(
            self._write, frame, self._encoders.submit(encode_frame, frame, self._config)
        )

    def _write(self, frame: Frame, encoded: Future[bytes]) -> None:
        try:
            with writing(self.path):
                if self._before_header is None:
                    self._file.write(encoded.result())
                else:
                    # The header states the size, which only the first picture tells.
                    self._before_header.append(encoded.result())
                    if frame.image is not None:
                        self._write_header(frame.image.shape[1], frame.image.shape[0])
                self._file.flush()
        except OutputError as error:
            self._error = error
        finally:
            self._waiting_since_s.pop(frame.index, None)
            self._room.release()

    def _write_header(self, width_px: int, height_px: int) -> None:
        clusters, self._before_header = self._before_header or [], None
        self._file.writelines([encode_header(width_px, height_px, self._config), *clusters])

    def _raise_error(self) -> None:
        if self._error:
            raise self._error

    def close(self) -> None:
        self._writer.shutdown()
        self._encoders.shutdown()
        with writing(self.path), self._file:
            if self._before_header is not None:
                self._write_header(1, 1)
        self._raise_error()
        if self.missed:
            _log.warning(
                "%s missed %d frames; record a smaller size, as JPEG, or to a faster disk",
                *(self.path, self.missed),
            )
