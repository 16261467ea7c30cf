"""Decoding a file's next frame on another core, while this one is tracked."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from livetrack.results import Frame


class ReadAhead(Iterator[Frame]):
    """The same frames and errors, in the same order. Close it before touching their source."""

    def __init__(self, frames: Iterator[Frame]) -> None:
        self._frames, self._decoder = frames, ThreadPoolExecutor(1)
        self._coming = self._decoder.submit(self._decode)

    def _decode(self) -> Frame | None:
        return next(self._frames, None)

    def __next__(self) -> Frame:
        # Asking before we wait keeps the decoder busy. One frame ahead does that, in 6 MB at 1080p.
        due, self._coming = self._coming, self._decoder.submit(self._decode)
        if (frame := due.result()) is None:
            raise StopIteration
        return frame

    def close(self) -> None:
        """Waits for the frame that is being decoded."""
        self._decoder.shutdown(cancel_futures=True)
