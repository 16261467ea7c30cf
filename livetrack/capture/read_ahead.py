"""Decoding a file's next frames on another core, while this one is tracked."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from livetrack.results import Frame

# With two, the decoder never waits to be asked. Each is 6 MB at 1080p.
_FRAMES_AHEAD = 2


class ReadAhead(Iterator[Frame]):
    """The same frames and errors, in the same order. Close it before touching their source."""

    def __init__(self, frames: Iterator[Frame]) -> None:
        self._frames, self._decoder = frames, ThreadPoolExecutor(1)
        self._coming = deque(self._decoder.submit(self._decode) for _ in range(_FRAMES_AHEAD - 1))

    def _decode(self) -> Frame | None:
        return next(self._frames, None)

    def __next__(self) -> Frame:
        self._coming.append(self._decoder.submit(self._decode))
        if (frame := self._coming.popleft().result()) is None:
            raise StopIteration
        return frame

    def close(self) -> None:
        """Waits for the frame that is being decoded."""
        self._decoder.shutdown(cancel_futures=True)
