"""How a file's run meets the wall clock: `--realtime`, and the progress bar."""

import time

from livetrack.capture.source import Source
from livetrack.loop import Controls, Output, Step

_LONGEST_NAP_S = 0.1
_MOST_CATCHING_UP_S = 0.25


class Pacer(Output):
    """Holds each frame until its time has come. Nothing is dropped to catch up."""

    needs_colour = False

    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._origin_s: float | None = None

    def on_step(self, step: Step) -> None:
        """Waits for the frame's time."""
        on_time_origin_s = time.perf_counter() - step.frame.time_s
        if self._origin_s is None or on_time_origin_s - self._origin_s > _MOST_CATCHING_UP_S:
            self._origin_s = on_time_origin_s
        due_s = self._origin_s + step.frame.time_s
        while not self._controls.stop and (wait_s := due_s - time.perf_counter()) > 0:
            time.sleep(min(wait_s, _LONGEST_NAP_S))

    def on_seek(self) -> None:
        """The next frame is due at once."""
        self._origin_s = None


class Progress(Output):
    """A progress bar on standard error."""

    needs_colour = False

    def __init__(self, source: Source) -> None:
        from tqdm import tqdm  # Slow to load, and needed on a terminal only.

        self._bar = tqdm(total=source.expected_frames, unit=" frames", leave=False)

    def on_step(self, step: Step) -> None:
        """Moves the bar to the frame."""
        self._bar.update(step.frame.index + 1 - self._bar.n)

    def close(self) -> None:
        """Takes the bar away."""
        self._bar.close()
