"""The `DriverMonitor`: results in, events out. For prototyping; it is no safety device."""

import math
from dataclasses import replace

from livetrack.clock import Clock
from livetrack.config import Config
from livetrack.driver.attention import Attention
from livetrack.driver.closures import Closures
from livetrack.driver.drowsiness import Drowsiness
from livetrack.driver.mouth import MouthWatch
from livetrack.driver.nods import NodWatch
from livetrack.driver.observation import Observation, observe
from livetrack.driver.timing import LONGEST_STEP_S, Alarms
from livetrack.driver.visibility import Visibility
from livetrack.errors import ImageError
from livetrack.results import DriverState, Event, EventType, Gaze, Result

# A camera with pulsed light shows no face for up to two frames in three. Those are passed over.
_LONGEST_FLICKER_S = 0.14


class DriverMonitor:
    """Judges the tracker's subject: closures, yawns, nods, attention and drowsiness."""

    def __init__(self, config: Config | None = None) -> None:
        self._config = config or Config()
        self._clock, self._alarms = Clock(), Alarms()
        self._visibility = Visibility(self._config.driver, self._alarms)
        self._attention = Attention(self._config.driver, self._alarms)
        self._subject: int | None = None
        self._judged_s = self._found_s = -math.inf
        self._meet_new_person()

    def _meet_new_person(self) -> None:
        driver, alarms = self._config.driver, self._alarms
        self._closures, self._drowsiness = (
            Closures(self._config, alarms),
            Drowsiness(driver, alarms),
        )
        self._mouth, self._nods = MouthWatch(driver, alarms), NodWatch(driver, alarms)

    @property
    def state(self) -> DriverState:
        """The measures and the raised alarms, as of the last frame."""
        measures, ahead = self._drowsiness, self._attention.head_ahead.direction
        return DriverState(
            measures.perclos,
            measures.coverage,
            measures.blinks_per_minute,
            measures.mean_blink_s,
            self._attention.away,
            tuple(self._alarms.raised),
            Gaze(ahead.real, ahead.imag),
            measures.yawns_per_minute,
            measures.level,
            measures.signs,
        )

    def set_ahead(self) -> None:
        """Takes the present direction as the road."""
        self._attention.set_ahead()

    def update(self, result: Result) -> list[Event]:
        """The events that this frame issues."""
        last_s, now_s = self._clock.now_s, self._clock.advance(result.time_s)
        if fault := self._clock.fault:
            raise ImageError(fault)
        self._alarms.now_s, last_s = now_s, now_s if last_s == -math.inf else last_s
        if result.found and result.subject != self._subject:
            if self._subject is not None:
                self._end_all()
                self._meet_new_person()
            self._subject = result.subject
        seen = observe(result)
        self._visibility.update(seen.openness is not None, last_s, now_s - last_s <= LONGEST_STEP_S)
        if now_s > self._judged_s and (result.found or now_s - self._found_s > _LONGEST_FLICKER_S):
            step_s = now_s - self._judged_s
            self._judge(seen, step_s if step_s <= LONGEST_STEP_S else 0.0)
            self._judged_s, self._found_s = now_s, now_s if result.found else self._found_s
        return self._take_events()

    def finish(self) -> list[Event]:
        """The events that the end of the input closes."""
        self._end_all()
        return self._take_events()

    def _judge(self, seen: Observation, step_s: float) -> None:
        """`step_s` is 0 after a gap that is too long to vouch for."""
        mouth, nods, closures, issued = (
            self._mouth,
            self._nods,
            self._closures,
            len(self._alarms.events),
        )
        mouth.update(seen, step_s, closures.is_asleep)
        offset = None if seen.head is None else self._attention.head_ahead.offset(seen.head)
        is_excused = mouth.excuses
        nods.update(seen, offset, step_s, is_excused)
        closures.update(seen, step_s, nods.is_bowed, nods.has_sunk, is_excused or nods.is_turning)
        self._attention.update(seen, step_s, closures.is_shut, closures.is_asleep, is_excused)
        self._drowsiness.count(self._alarms.events[issued:])
        self._drowsiness.measure(closures.observed, closures.shut)

    def _end_all(self) -> None:
        for part in (self._closures, self._mouth, self._attention, self._visibility):
            part.finish()
        self._alarms.end(EventType.DROWSY, self._alarms.now_s)

    def _take_events(self) -> list[Event]:
        """In the caller's own time, even if their clock has restarted."""
        events, self._alarms.events, shift_s = self._alarms.events, [], self._clock.shift_s
        if not shift_s:
            return events
        return [
            replace(
                event,
                start_s=event.start_s - shift_s,
                end_s=None if event.end_s is None else event.end_s - shift_s,
                time_s=event.time_s - shift_s,
            )
            for event in events
        ]
