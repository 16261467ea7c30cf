"""The `DriverMonitor`: results in, events out. For prototyping; it is no safety device."""

import math

from livetrack.config import Config
from livetrack.driver.attention import Attention
from livetrack.driver.closures import Closures, openness_of
from livetrack.driver.timing import TOLERANCE_S, Alarms
from livetrack.errors import ImageError
from livetrack.results import DriverState, Event, EventType, Gaze, Result

# Nothing is known of what happened between two frames further apart than this.
_LONGEST_STEP_S = 1.0 + TOLERANCE_S
# A stray frame with eyes in it does not make the driver visible.
_LEAST_SIGHT_S = 0.2


class DriverMonitor:
    def __init__(self, config: Config | None = None) -> None:
        self._config = config or Config()
        self._alarms = Alarms()
        self._closures = Closures(self._config, self._alarms)
        self._attention = Attention(self._config.driver, self._alarms)
        self._last_s: float | None = None
        self._shift_s = 0.0
        self._subject: int | None = None
        self._blind_since_s: float | None = None
        self._seen_since_s: float | None = None
        self._sight_s = 0.0

    @property
    def state(self) -> DriverState:
        closures, ahead = self._closures, self._attention.head_ahead.direction
        return DriverState(
            closures.perclos,
            closures.coverage,
            closures.blinks_per_minute,
            closures.mean_blink_s,
            self._attention.away,
            tuple(self._alarms.raised),
            Gaze(ahead.real, ahead.imag),
        )

    def set_ahead(self) -> None:
        """Takes the present direction as the road."""
        self._attention.set_ahead()

    def update(self, result: Result) -> list[Event]:
        """The events that this frame issues."""
        last_s, now_s = self._last_s, self._advance(result.time_s)
        watched_since_s = (
            last_s if last_s is not None and now_s - last_s <= _LONGEST_STEP_S else None
        )
        if result.found and result.subject != self._subject:
            if self._subject is not None:
                self._start_afresh()
            self._subject = result.subject
        openness = openness_of(result)
        if last_s is not None and watched_since_s is None:
            self._lose_sight(last_s)
        self._watch_visibility(openness is not None, watched_since_s)
        self._attention.update(result, watched_since_s)
        self._closures.update(openness, self._attention.head_down, watched_since_s)
        return self._alarms.take_events()

    def finish(self) -> list[Event]:
        """The events that the end of the input closes."""
        self._end_all()
        return self._alarms.take_events()

    def _advance(self, time_s: float) -> float:
        """Time never runs back: a hiccup is waited out, and a clock that restarts is followed."""
        if not math.isfinite(time_s):
            raise ImageError(f"time_s must be a finite number of seconds, not {time_s!r}")
        now_s = time_s + self._shift_s
        if self._last_s is not None and now_s < self._last_s:
            if self._last_s - now_s > _LONGEST_STEP_S:
                self._shift_s += self._last_s - now_s
            now_s = self._last_s
        self._last_s = self._alarms.now_s = now_s
        return now_s

    def _end_all(self) -> None:
        self._closures.cut_short()
        for kind in list(self._alarms.raised):
            self._alarms.end(kind, self._alarms.now_s)

    def _start_afresh(self) -> None:
        self._end_all()
        self._blind_since_s = None
        self._closures = Closures(self._config, self._alarms)
        self._attention.new_person()

    def _lose_sight(self, time_s: float) -> None:
        self._seen_since_s = None
        if self._blind_since_s is None:
            self._blind_since_s, self._sight_s = time_s, 0.0
        limit_s = self._config.driver.not_visible_s
        self._alarms.raise_after(EventType.NOT_VISIBLE, self._blind_since_s, limit_s)

    def _watch_visibility(self, seen: bool, watched_since_s: float | None) -> None:
        now_s = self._alarms.now_s
        if self._seen_since_s is not None and watched_since_s is not None:
            self._sight_s += now_s - watched_since_s
            if self._sight_s >= _LEAST_SIGHT_S:
                self._alarms.end(EventType.NOT_VISIBLE, self._seen_since_s)
                self._blind_since_s = None
        if not seen:
            self._lose_sight(now_s)
        elif self._seen_since_s is None:
            self._seen_since_s = now_s
