"""The line of sight, from the head's direction, the irises and the lids."""

import math

from livetrack.results import Gaze
from livetrack.tracking.smoothing import AdaptiveLowPass

# In eye distances: an eyeball's radius. Then, from portraits that look into the lens: how far the
# middle of the corners lies before its centre, and how far above that middle the iris rests.
_IRIS_RADIUS, _CORNER_RADIUS, _IRIS_REST = 0.19, 0.1, 0.031
# Eye distances for a radian up or down. The lids hide most of the iris's travel, and the gap
# widens as the eyes rise. It narrows in a squint too, so it is given the smaller weight.
_IRIS_PER_RADIAN, _GAP_PER_RADIAN, _LID_WEIGHT = 0.06, 0.075, 0.25
_MOST_EYE_TURN, _MOST_GAZE_DEG = math.radians(45), 80.0
# A lid that drops under this share of its height is blinking, unless it stays there this long.
_BLINKING_BELOW, _LONGEST_BLINK_DIP_S = 0.86, 0.25
_GAP_MEMORY_S = 1.0
# About three times the noise of the eyes' turn, in radians.
_TURN_NOISE = 0.12


def _asin(sine: float) -> float:
    return math.asin(min(max(sine, -1.0), 1.0))


def angles_deg(forward: complex) -> tuple[float, float]:
    """Yaw and pitch of a unit vector that points out of the image, given its x and y."""
    level = math.sqrt(max(1 - forward.imag**2, 1e-6))
    return math.degrees(_asin(forward.real / level)), math.degrees(_asin(-forward.imag))


class GazeFilter:
    """One person's gaze. The eyes' turn within the head is held through a blink."""

    def __init__(self, smoothing: bool) -> None:
        self._low_pass = AdaptiveLowPass() if smoothing else None
        self._turn: complex | None = None
        self._recent_gap = self._dip_s = 0.0

    def shut(self) -> None:
        """Notes a frame without an open eye."""
        self._dip_s = 0.0

    def update(
        self,
        iris: complex,
        gap: float,
        usual_gap: float,
        forward: complex,
        roll: complex,
        step_s: float,
    ) -> Gaze:
        """`iris` is its offset from the middle of the corners, in the face's own axes."""
        facing = forward / roll
        head = complex(_asin(facing.real), _asin(facing.imag))
        is_dip = gap < _BLINKING_BELOW * self._recent_gap
        self._dip_s = self._dip_s + step_s if is_dip else 0.0
        if self._turn is None or not is_dip or self._dip_s > _LONGEST_BLINK_DIP_S:
            fading = self._recent_gap * (1 - min(step_s / _GAP_MEMORY_S, 1))
            self._recent_gap = gap if is_dip else max(gap, fading)
            self._turn = _eye_turn(iris, gap - usual_gap, facing, head)
            if self._low_pass:
                self._turn = self._low_pass(self._turn, _TURN_NOISE, step_s)
        sight = (head + self._turn) * roll
        yaw_deg, pitch_deg = math.degrees(sight.real), -math.degrees(sight.imag)
        limit = _MOST_GAZE_DEG
        return Gaze(min(max(yaw_deg, -limit), limit), min(max(pitch_deg, -limit), limit))


def _eye_turn(iris: complex, extra_gap: float, facing: complex, head: complex) -> complex:
    """In radians to the image's right and downwards, from the head's own direction."""
    aside = _asin((iris.real + _CORNER_RADIUS * facing.real) / _IRIS_RADIUS) - head.real
    by_iris = (iris.imag + _IRIS_REST) / _IRIS_PER_RADIAN - head.imag
    by_lids = -extra_gap / _GAP_PER_RADIAN
    turn = complex(aside, by_iris + (by_lids - by_iris) * _LID_WEIGHT)
    return turn * min(_MOST_EYE_TURN / (abs(turn) + 1e-9), 1.0)
