"""Which direction is the road. Directions are yaw + i pitch, in degrees."""

from statistics import median

from livetrack.config import DriverConfig

_SAMPLE_INTERVAL_S = 0.1
# If this share of the first looks is near the camera, the rest are looks away.
_FACING_SHARE = 0.2
_NEAR_DEG, _MOST_DRIFT_DEG, _DRIFT_S = 12.0, 8.0, 120.0


class Ahead:
    """Starts at the camera. It is learned once, and may then only drift a little."""

    def __init__(self, config: DriverConfig) -> None:
        self._config = config
        self.direction = complex(config.ahead_yaw_deg or 0, config.ahead_pitch_deg or 0)
        self.is_set = False
        self._learned: complex | None = None
        self._samples: list[complex] = []
        self._unsampled_s = 0.0

    def set(self, direction: complex) -> None:
        self.direction, self.is_set = direction, True

    def learn(self, direction: complex, step_s: float) -> None:
        config = self._config
        # What the config fixes is not learned.
        yaw_deg = direction.real if config.ahead_yaw_deg is None else config.ahead_yaw_deg
        pitch_deg = direction.imag if config.ahead_pitch_deg is None else config.ahead_pitch_deg
        if (
            self.is_set
            or (config.ahead_yaw_deg is None and abs(yaw_deg) > config.ahead_max_yaw_deg)
            or (config.ahead_pitch_deg is None and abs(pitch_deg) > config.ahead_max_pitch_deg)
        ):
            return
        if self._learned is None:
            self._gather(complex(yaw_deg, pitch_deg), step_s)
        elif abs(direction - self._learned) < _NEAR_DEG:
            moved = (
                self.direction + (complex(yaw_deg, pitch_deg) - self.direction) * step_s / _DRIFT_S
            )
            if abs(moved - self._learned) < _MOST_DRIFT_DEG:
                self.direction = moved

    def _gather(self, direction: complex, step_s: float) -> None:
        count, self._unsampled_s = divmod(self._unsampled_s + step_s, _SAMPLE_INTERVAL_S)
        self._samples += [direction] * int(count)
        if len(self._samples) * _SAMPLE_INTERVAL_S < self._config.ahead_learn_s:
            return
        facing = [sample for sample in self._samples if abs(sample - self.direction) < _NEAR_DEG]
        road = facing if len(facing) >= _FACING_SHARE * len(self._samples) else self._samples
        self.direction = complex(median(one.real for one in road), median(one.imag for one in road))
        self._learned, self._samples = self.direction, []
