"""Which direction is the road. Directions are yaw + i pitch, in degrees."""

from dataclasses import dataclass

from livetrack.config import DriverConfig
from livetrack.driver.timing import TOLERANCE_S

# A head that watches one thing wanders this far. It is half of the least look away.
_SAME_DIRECTION_DEG = 12.0
# Once learned, ahead follows a driver who settles in the seat, but not into a look away.
_MOST_DRIFT_DEG, _DRIFT_S = 8.0, 120.0
_MOST_DIRECTIONS = 16


@dataclass(eq=False)
class _Dwell:
    """A direction, and the time spent in it."""

    direction: complex
    time_s: float = 0.0
    was_ahead: bool = False
    learned_at: complex | None = None


class Ahead:
    """The first direction that is held, until another has had more time or it is learned for good.

    It belongs to the seat, not to the person. What the config fixes is not learned.
    """

    def __init__(self, config: DriverConfig) -> None:
        self._config = config
        self._dwells: list[_Dwell] = []
        self._road: _Dwell | None = None
        self.direction = complex(config.ahead_yaw_deg or 0, config.ahead_pitch_deg or 0)
        self._is_set = None not in (config.ahead_yaw_deg, config.ahead_pitch_deg)

    def set(self, direction: complex) -> None:
        """The user's word ends all learning."""
        self.direction, self._is_set = direction, True

    def offset(self, direction: complex) -> complex:
        """From ahead, which is the camera until a direction has been seen that could be it."""
        return direction - self.direction

    def _as_road(self, direction: complex) -> complex | None:
        """What ahead would be if this were the road, or None if no camera is mounted so."""
        config = self._config
        yaw_deg, pitch_deg = config.ahead_yaw_deg, config.ahead_pitch_deg
        if (yaw_deg is None and abs(direction.real) > config.ahead_max_yaw_deg) or (
            pitch_deg is None and abs(direction.imag) > config.ahead_max_pitch_deg
        ):
            return None
        return complex(
            direction.real if yaw_deg is None else yaw_deg,
            direction.imag if pitch_deg is None else pitch_deg,
        )

    def learn(self, direction: complex, step_s: float) -> bool:
        """Takes in a frame. True if that mends a wrong ahead."""
        if self._is_set or (seen := self._as_road(direction)) is None:
            return False
        config, road, dwell = self._config, self._road, self._dwell_at(seen)
        dwell.time_s += step_s
        if dwell.learned_at is None:
            dwell.direction += (seen - dwell.direction) * step_s / (dwell.time_s + TOLERANCE_S)
            if dwell is road and dwell.time_s >= config.ahead_learn_s:
                dwell.learned_at = dwell.direction
        else:
            moved = dwell.direction + (seen - dwell.direction) * step_s / _DRIFT_S
            if abs(moved - dwell.learned_at) < _MOST_DRIFT_DEG:
                dwell.direction = moved
        if road is None or not road.was_ahead:
            # Until a direction has been held, the first that was seen stands in.
            is_held = dwell.time_s >= config.ahead_hold_s - TOLERANCE_S
            takes_over = road is None or (is_held and dwell is not road)
        else:
            # A direction that has been ahead may win again: it was a long look that ousted it.
            may_win = road.learned_at is None or dwell.was_ahead
            takes_over = may_win and dwell.time_s > max(road.time_s, config.ahead_mend_s)
        if takes_over:
            self._road = dwell
        if dwell is self._road:
            self.direction = dwell.direction
            dwell.was_ahead |= dwell.time_s >= config.ahead_hold_s - TOLERANCE_S
        return takes_over

    def _dwell_at(self, seen: complex) -> _Dwell:
        if self._road and abs(seen - self._road.direction) < _SAME_DIRECTION_DEG:
            return self._road
        nearest = min(self._dwells, key=lambda dwell: abs(seen - dwell.direction), default=None)
        if nearest and abs(seen - nearest.direction) < _SAME_DIRECTION_DEG:
            return nearest
        self._dwells.sort(key=lambda dwell: (dwell is not self._road, -dwell.time_s))
        self._dwells[_MOST_DIRECTIONS - 1 :] = [new := _Dwell(seen)]
        return new
