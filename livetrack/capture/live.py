"""Cameras and streams: always the newest frame, and a watchdog that reconnects."""

import logging
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from livetrack.capture import decoding, jpeg
from livetrack.capture.decoding import Capture
from livetrack.capture.scheduling import Scheduler
from livetrack.capture.slot import Picture, Slot
from livetrack.capture.source import Source
from livetrack.config import CaptureConfig
from livetrack.images import Array, checked
from livetrack.results import Frame

_log = logging.getLogger("livetrack")

_BLIND_FRAME_INTERVAL_S = 0.05
_RETRY_INTERVAL_S = 0.5
# A camera may take seconds to give its first picture, and a stream waits for a key frame.
_WARM_UP_S = 6.0
_LONGEST_SEGMENT_S = 10.0  # Of HLS, as it is usually set up.
_LONGEST_OPENING_S = 30.0  # Sooner, a second attempt would only fight the first.
_RATE_AFTER_S = 2.0
_FAILED_READS_BEFORE_GIVING_UP, _FAILED_READ_PAUSE_S = 10, 0.02
_MOST_STUCK_READERS = 8
_CLOSE_WAIT_S = 2.0
# An encoder repeats a still scene exactly until its next key frame, which comes within this.
_LONGEST_STILL_S = 10.0
# A picture whose levels lie this close shows nothing, so it may well equal the one before.
_BLANK_LEVELS = 8
# A minute of pictures, which is more than a live playlist holds.
_REMEMBERED_PICTURES = 3600


@dataclass(frozen=True)
class Feed:
    """An opened camera or stream, and what a `LiveSource` must know of it."""

    name: str
    capture: Capture
    # Called beside the loop. It gives None if the device is away, and EOFError if all is over.
    reconnect: Callable[[], Capture | None]
    # Called on the loop's thread just before; it must not block.
    before_reconnect: Callable[[], None] = lambda: None
    is_camera: bool = False
    is_stamped: bool = False
    is_bursty: bool = False
    hint: str = ""  # Why it might open and yet give no picture.
    scheduler: Scheduler = field(default_factory=Scheduler)


class _Repeats:
    """Tells new pictures from those that a frozen feed or a new connection gives again."""

    def __init__(self, feed: Feed) -> None:
        self._longest_still_s = _LONGEST_STILL_S if feed.is_stamped else 0.0
        self._scheduler = feed.scheduler
        self._newest: Array | None = None
        self._changed_s = 0.0
        self._first_checksum: int | None = None
        self._checksums: deque[int] = deque(maxlen=_REMEMBERED_PICTURES)

    def is_frozen(self, image: Array) -> bool:
        """No sensor gives the same pixels twice, unless it sees nothing at all."""
        before, now_s = self._newest, self._scheduler.now_s()
        if before is None or not _identical(before, image):
            self._newest, self._changed_s = image.copy(), now_s
            return False
        return now_s - self._changed_s >= self._longest_still_s and not _is_blank(image)

    def is_replayed(self, image: Array, is_catching_up: bool) -> bool:
        """A new connection starts some way back. If at the very start, this was a file."""
        checksum = zlib.crc32(np.ascontiguousarray(image[::8, ::8]).data)
        if self._first_checksum is None:
            self._first_checksum = checksum
        elif is_catching_up and checksum == self._first_checksum and not _is_blank(image):
            raise EOFError
        if is_catching_up and checksum in self._checksums:
            return True
        self._checksums.append(checksum)
        return False


def _identical(first: Array, second: Array) -> bool:
    return np.array_equal(first[::32], second[::32]) and np.array_equal(first, second)


def _is_blank(image: Array) -> bool:
    # The percentiles pass over hot pixels, and over a small sign that a shutter is closed.
    low, high = np.percentile(image[::8, ::8], (2, 98), axis=(0, 1))
    return bool(np.max(high - low) <= _BLANK_LEVELS)


class _Reader:
    """Makes one connection, drains it and releases it, since each of these may hang for long."""

    def __init__(
        self,
        feed: Feed,
        connect: Callable[[], Capture | None],
        slot: Slot,
        repeats: _Repeats,
        decode: Callable[[bytes], Array | None],
    ) -> None:
        self._scheduler = feed.scheduler
        self._feed, self._connect, self._slot, self._repeats = feed, connect, slot, repeats
        self._decode = decode
        self.abandoned = self.has_delivered = self.is_done = False
        self.started_s = self._scheduler.now_s()
        self.connected_s: float | None = None
        self.thread = self._scheduler.start(self._run)

    def _run(self) -> None:
        capture = None
        try:
            capture = self._connect()
            self.connected_s = self._scheduler.now_s()
            if capture and capture.isOpened():
                self._drain(capture)
        except EOFError:
            self._slot.end()
        except (cv2.error, OSError):
            pass  # The watchdog treats this like any other dead connection.
        finally:
            try:
                if capture:
                    capture.release()
            finally:
                self.is_done = True

    def _drain(self, capture: Capture) -> None:
        feed, failures = self._feed, 0
        before_s: float | None = None
        while failures < _FAILED_READS_BEFORE_GIVING_UP and not self.abandoned:
            ok, image = capture.read()
            content = jpeg.jpeg_in(image) if ok and image is not None else b""
            image = self._decode(content) if content else image
            failures = 0 if ok and image is not None else failures + 1
            if image is None or not ok or self.abandoned:
                self._scheduler.sleep(_FAILED_READ_PAUSE_S)
            elif feed.is_bursty and self._repeats.is_replayed(image, not self.has_delivered):
                before_s = decoding.stamp_of(capture)
            elif self._repeats.is_frozen(image):
                self._scheduler.sleep(0.001)
            else:
                stamp_s = decoding.stamp_of(capture) if feed.is_stamped else None
                step_s = None if stamp_s is None or before_s is None else stamp_s - before_s
                image = image if feed.is_camera else decoding.square_pixels(image, capture)
                before_s, self.has_delivered = stamp_s, True
                self._slot.put(image, step_s, content)


class LiveSource(Source):
    """Frames are timed by their own stamps, or else on arrival. While stalled, `image` is None."""

    is_live = True

    def __init__(self, feed: Feed, config: CaptureConfig) -> None:
        super().__init__(feed.name, config.rotate_deg)
        self.is_camera, self.is_bursty = feed.is_camera, feed.is_bursty
        self._feed, self._config = feed, config
        self._format = decoding.format_of(feed.capture)
        self._scheduler, self._repeats = feed.scheduler, _Repeats(feed)
        self._slot = Slot(feed.is_bursty, config.stall_s, feed.scheduler)
        self._readers: list[_Reader] = []
        self._start_reader(lambda: feed.capture)

    def _start_reader(self, connect: Callable[[], Capture | None]) -> None:
        reader = _Reader(self._feed, connect, self._slot, self._repeats, self._decode)
        self._readers = [*(one for one in self._readers if not one.is_done), reader]

    def _decode(self, content: bytes) -> Array | None:
        return jpeg.decode(content, self._in_colour)

    def _read(self) -> Iterator[Frame]:
        index, taken, was_blind = 0, 0, False
        first: Picture | None = None
        while True:
            ended = self._slot.ended
            if picture := self._slot.take(_BLIND_FRAME_INTERVAL_S):
                image, time_s, first = checked(picture.image), picture.time_s, first or picture
                taken += 1
                self.dropped = picture.number + 1 - taken
                self._report_mode(first, picture)
                if was_blind:
                    _log.warning("%s is giving pictures", self.name)
            elif ended:
                self.dropped = self._slot.received - taken
                return
            else:
                image, (silent_s, time_s) = None, self._slot.silence()
                self._mend(silent_s)
                if silent_s < self._config.stall_s or self._slot.ended:
                    continue
                if not was_blind:
                    hint = "" if first else self._feed.hint
                    _log.warning(
                        "%s gives no new pictures; trying until it does%s", self.name, hint
                    )
            was_blind = image is None
            if picture and picture.jpeg and self._is_for_loop:
                yield jpeg.JpegFrame(image, round(time_s, 6), index, jpeg=picture.jpeg)
            else:
                yield Frame(image, round(time_s, 6), index)
            index += 1

    def _report_mode(self, first: Picture, newest: Picture) -> None:
        if self.fps is None and (elapsed_s := newest.time_s - first.time_s) > _RATE_AFTER_S:
            self.fps, config = (newest.number - first.number) / elapsed_s, self._config
            size = f"{config.width_px}x{config.height_px}"
            asked = f" (asked for {size} {config.format} at {config.fps_or_usual:g})"
            mode = f"{newest.image.shape[1]}x{newest.image.shape[0]} {self._format}".strip()
            _log.info(
                "%s delivers %s at %.1f fps%s", self.name, mode, self.fps, asked * self.is_camera
            )

    def _mend(self, silent_s: float) -> None:
        """Replaces a connection that has died, or has been silent for too long."""
        reader, now_s = self._readers[-1], self._scheduler.now_s()
        if reader.is_done:
            is_over = now_s - reader.started_s > _RETRY_INTERVAL_S
        elif reader.connected_s is None:
            is_over = now_s - reader.started_s > _LONGEST_OPENING_S
        elif self.is_bursty:
            is_over = min(silent_s, now_s - reader.connected_s) > _LONGEST_SEGMENT_S
        elif reader.has_delivered:
            is_over = silent_s > self._config.stall_s
        else:
            is_over = now_s - reader.connected_s > _WARM_UP_S
        if is_over and not self._slot.ended:
            reader.abandoned = True
            if sum(not one.is_done for one in self._readers) < _MOST_STUCK_READERS:
                self._feed.before_reconnect()
                self._start_reader(self._feed.reconnect)

    def close(self) -> None:
        """Lets go of the device. A read that hangs is not waited out."""
        super().close()
        deadline_s = self._scheduler.now_s() + _CLOSE_WAIT_S
        for reader in self._readers:
            reader.abandoned = True
        self._slot.end()
        for reader in self._readers:
            self._scheduler.join(reader.thread, deadline_s - self._scheduler.now_s())
