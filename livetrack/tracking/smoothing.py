"""Steadying what is reported. What is fed back to the tracker stays raw."""

# Long enough to average ten frames of noise, and too short to see as a lag.
_LAG_AT_REST_S = 0.3


class AdaptiveLowPass:
    """A low-pass filter that lets go as the error grows, so that a jump is followed at once."""

    __slots__ = ("_value",)

    def __init__(self) -> None:
        self._value: complex | None = None

    def __call__(self, value: complex, noise: float, step_s: float) -> complex:
        """An error the size of `noise` is followed half way in one step."""
        if self._value is not None:
            error = value - self._value
            surprise = (abs(error) / noise) ** 4 + step_s / _LAG_AT_REST_S
            value -= error / (1 + surprise)
        self._value = value
        return value
