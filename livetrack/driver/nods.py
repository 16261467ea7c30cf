"""A head that bows: nods, and sinking out of sight."""

from collections import deque
from dataclasses import dataclass

from livetrack.config import DriverConfig
from livetrack.driver.observation import Observation
from livetrack.driver.timing import Alarms
from livetrack.results import EventType, Reason

# The head is back, and its drop began, at this share of `nod_deg`.
_LEVEL_SHARE = 0.5
# A blink on the way down lowers the lids for less than this time and this share of a bow.
_LEAST_LOWERED_S, _LEAST_LOWERED_SHARE = 0.35, 0.4
# A slump: the eyes drop this many eye distances in the image within this time.
_SLUMP_DROP, _SLUMP_S = 0.7, 1.5
# A head that lolls turns less than this many degrees in this time.
_TURN_DEG, _TURN_S = 40.0, 0.7
_BLIND_CAMERA = (Reason.TOO_DARK, Reason.NO_CONTRAST, Reason.NO_SIGNAL)


@dataclass
class _Bow:
    start_s: float
    is_deep: bool = False
    lowered_s: float = 0.0
    is_excused: bool = False


class NodWatch:
    """Reports nods. `is_bowed`, `is_turning` and `has_sunk` tell what the head is doing."""

    def __init__(self, config: DriverConfig, alarms: Alarms) -> None:
        self._config, self._alarms = config, alarms
        self._bow: _Bow | None = None
        self._levels: deque[tuple[float, float]] = deque()
        self._are_lids_lowered = self._is_sinking = False
        self._yaws: deque[tuple[float, float]] = deque()
        self.is_turning = self.is_bowed = self.has_sunk = False

    def update(
        self, seen: Observation, offset: complex | None, step_s: float, is_excused: bool
    ) -> None:
        """`offset` is the head's from ahead."""
        config, now_s = self._config, self._alarms.now_s
        if seen.reason in _BLIND_CAMERA or not step_s:
            self._bow, self._is_sinking = None, False
        if seen.openness is not None:
            self._are_lids_lowered = seen.openness <= config.nod_lids_below
        if offset is not None:
            down_deg = -offset.imag
            self.is_bowed = down_deg >= config.nod_deg
            is_aside = abs(offset.real) > config.away_yaw_deg
            self.is_turning = self._turns(offset.real)
            is_limp = not (is_aside or self.is_turning)
            self._is_sinking = (self._slumps(seen) or self.is_bowed) and is_limp
            if is_aside:
                self._bow = None
            elif down_deg >= _LEVEL_SHARE * config.nod_deg:
                self._bow = self._bow or _Bow(now_s)
            elif self._bow:
                self._come_back(self._bow)
        if bow := self._bow:
            bow.is_deep |= self.is_bowed
            bow.is_excused |= is_excused
            bow.lowered_s += step_s * self._are_lids_lowered
        self.has_sunk = self._is_sinking and seen.openness is None

    def _turns(self, yaw_deg: float) -> bool:
        """Whether a head with low lids is swinging from side to side, as no sleeper's does."""
        yaws, now_s = self._yaws, self._alarms.now_s
        yaws.append((now_s, yaw_deg))
        while now_s - yaws[0][0] > _TURN_S:
            yaws.popleft()
        return self._are_lids_lowered and any(abs(yaw_deg - one) > _TURN_DEG for _, one in yaws)

    def _slumps(self, seen: Observation) -> bool:
        if seen.eye_level is None:
            return False
        # Only the highest recent place matters, so lower ones before a higher are dropped.
        levels, now_s = self._levels, self._alarms.now_s
        while levels and levels[-1][1] >= seen.eye_level:
            levels.pop()
        levels.append((now_s, seen.eye_level))
        while now_s - levels[0][0] > _SLUMP_S:
            levels.popleft()
        return seen.eye_level - levels[0][1] > _SLUMP_DROP * seen.eye_distance_px

    def _come_back(self, bow: _Bow) -> None:
        self._bow, lasted_s = None, self._alarms.now_s - bow.start_s
        lowered = bow.lowered_s >= max(_LEAST_LOWERED_S, _LEAST_LOWERED_SHARE * lasted_s)
        if (
            bow.is_deep
            and lowered
            and not bow.is_excused
            and lasted_s <= self._config.longest_nod_s
        ):
            self._alarms.report(EventType.NOD, bow.start_s, self._alarms.now_s)
