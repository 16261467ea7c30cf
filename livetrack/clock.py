"""The one place where the times that a library's caller gives are checked and repaired."""

import math
from numbers import Real

from livetrack.errors import ImageError

# Going back by less is a hiccup to wait out; by more, a clock that has restarted.
_RESTART_S = 1.0
# No camera repeats a stamp for a second's worth of frames.
_MOST_FRAMES_AT_ONE_TIME = 30
# A frame every 10 s is the slowest that a config allows. Milliseconds pass it up to 100 fps.
_LONGEST_USUAL_STEP_S, _MOST_LONG_STEPS = 10.001, 10


class Clock:
    """Turns a caller's times into ones that never go back.

    `shift_s` is how far `now_s` has come to lie after the caller's own time.
    """

    def __init__(self) -> None:
        self.now_s = -math.inf
        self.shift_s = 0.0
        self._given_s = math.nan
        self._repeats = self._long_steps = 0

    def advance(self, time_s: float) -> float:
        """The repaired time of the next frame."""
        if not isinstance(time_s, float | Real) or not math.isfinite(time_s):
            raise ImageError(f"time_s must be a finite number of seconds, not {time_s!r}")
        time_s = float(time_s)
        step_s, self._given_s = time_s - self._given_s, time_s
        self._repeats = self._repeats + 1 if step_s == 0 else 0
        self._long_steps = self._long_steps + 1 if step_s > _LONGEST_USUAL_STEP_S else 0
        behind_s = self.now_s - (time_s + self.shift_s)
        if behind_s > _RESTART_S:
            self.shift_s += behind_s
        elif behind_s < 0:
            self.now_s = time_s + self.shift_s
        return self.now_s

    @property
    def fault(self) -> str | None:
        """What is wrong with the times, if they cannot be the seconds of a video."""
        if self._repeats >= _MOST_FRAMES_AT_ONE_TIME:
            return f"time_s stands still at {self._given_s:g}; give each frame its time in seconds"
        if self._long_steps >= _MOST_LONG_STEPS:
            return "frames come over 10 s apart; give time_s in seconds, not in milliseconds"
        return None
