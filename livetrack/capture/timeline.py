"""The one place where a source's times are repaired."""

# Times are kept to the microsecond, so a step must be longer to show.
_LEAST_STEP_S = 1e-5
# A longer step is a pause, not a frame rate to go on with.
_LONGEST_USUAL_STEP_S = 0.5


class Timeline:
    """Makes timestamps increase, keeping them wherever they already do.

    After a clock restart the new stamps' own steps are kept. A stamp that is missing (OpenCV says
    0 or less) or repeated goes on by the last good step, which starts as `step_s`.
    """

    def __init__(self, step_s: float) -> None:
        self.step_s = step_s
        self.mended = 0
        self._time_s: float | None = None
        self._stamp_s = 0.0

    def place(self, stamp_s: float) -> float:
        """The time of the next frame, which came with this stamp."""
        if self._time_s is None:
            self._time_s = self._stamp_s = max(stamp_s, 0.0)
            return self._time_s
        is_missing = not stamp_s > 0
        own_step_s = stamp_s - self._stamp_s
        if stamp_s > self._time_s + _LEAST_STEP_S:
            if self._time_s == self._stamp_s and own_step_s < _LONGEST_USUAL_STEP_S:
                self.step_s = own_step_s
            self._time_s = stamp_s
        else:
            step_s = own_step_s if own_step_s > _LEAST_STEP_S else self.step_s
            self._time_s = round(self._time_s + step_s, 6)
            self.mended += 1
        self._stamp_s = self._stamp_s + self.step_s if is_missing else stamp_s
        return self._time_s
