"""Saying so when the eyes cannot be seen."""

from livetrack.config import DriverConfig
from livetrack.driver.timing import Alarms
from livetrack.results import EventType

# A stray frame with eyes in it does not make the driver visible.
_LEAST_SIGHT_S = 0.2


class Visibility:
    """Raises `not_visible`."""

    def __init__(self, config: DriverConfig, alarms: Alarms) -> None:
        self._config, self._alarms = config, alarms
        self._blind_since_s: float | None = None
        self._seen_since_s: float | None = None
        self._sight_s = 0.0

    def update(self, is_seen: bool, last_s: float, is_watched: bool) -> None:
        """`last_s` is the time of the frame before. The time since is blind unless `is_watched`."""
        now_s = self._alarms.now_s
        if not is_watched:
            self._lose_sight(last_s)
        elif self._seen_since_s is not None and self._blind_since_s is not None:
            self._sight_s += now_s - last_s
            if self._sight_s >= _LEAST_SIGHT_S:
                self._alarms.end(EventType.NOT_VISIBLE, self._seen_since_s)
                self._blind_since_s = None
        if not is_seen:
            self._lose_sight(now_s)
        elif self._seen_since_s is None:
            self._seen_since_s = now_s

    def finish(self) -> None:
        """Ends the alarm, and the blind spell."""
        self._alarms.end(EventType.NOT_VISIBLE, self._alarms.now_s)
        self._blind_since_s = None

    def _lose_sight(self, time_s: float) -> None:
        self._seen_since_s = None
        if self._blind_since_s is None:
            self._blind_since_s, self._sight_s = time_s, 0.0
        self._alarms.raise_after(
            EventType.NOT_VISIBLE, self._blind_since_s, self._config.not_visible_s
        )
