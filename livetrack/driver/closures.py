"""Blinks, longer closures, and PERCLOS."""

from livetrack.config import Config
from livetrack.driver.timing import TOLERANCE_S, Alarms, Spans
from livetrack.results import EventType, Result

# One eye may read this much wider than the level of both, since no two eyes read quite alike.
_EYE_MISMATCH = 0.2
_DIP_MARGIN = 0.1
# A moment's closure just before the eyes vanish is more likely a hand than a lid.
_LEAST_CUT_BLINK_S = 0.1


def openness_of(result: Result) -> float | None:
    """One openness for the eyes that can be seen. The wider eye rules, so a wink is no closure."""
    values = [
        eye.openness for eye in (result.left, result.right) if eye and eye.openness is not None
    ]
    return max(sum(values) / len(values), max(values) - _EYE_MISMATCH) if values else None


class Closures:
    def __init__(self, config: Config, alarms: Alarms) -> None:
        self._eyes, self._driver, self._alarms = config.eyes, config.driver, alarms
        self._alarm_after_s = {
            EventType.MICROSLEEP: config.driver.microsleep_s,
            EventType.SLEEP: config.driver.sleep_s,
            EventType.UNRESPONSIVE: config.driver.unresponsive_s,
        }
        window_s = config.driver.perclos_window_s
        self._observed, self._shut, self._blinks = Spans(window_s), Spans(window_s), Spans(window_s)
        self._openness: float | None = None
        self._seen_s = 0.0
        self._shut_since_s: float | None = None
        self._shut_so_far: list[tuple[float, float]] = []
        self._dip_since_s: float | None = None
        self._fully_open = False
        self.perclos: float | None = None
        self.coverage = 0.0
        self.blinks_per_minute: float | None = None
        self.mean_blink_s: float | None = None

    def update(
        self, openness: float | None, head_down: bool, watched_since_s: float | None
    ) -> None:
        """`watched_since_s` is the last frame's time, or None if too long ago to vouch for."""
        now_s, since_s = self._alarms.now_s, self._shut_since_s
        if self._openness is not None and watched_since_s is not None:
            self._count(watched_since_s, now_s, self._openness)
        was_blind = self._openness is None or watched_since_s is None
        if head_down and (since_s is None or now_s - since_s < self._driver.long_closure_s):
            # Lids follow the eyes down. Only a closure that came well before the nod is sleep.
            self._shut_since_s, self._dip_since_s = None, None
            self._shut_so_far.clear()
            if openness is not None and openness <= self._eyes.reopened_above:
                openness = None
        if (was_blind or openness is None) and now_s - self._seen_s > self._driver.bridge_gap_s:
            self.cut_short()
        if openness is not None:
            self._watch(openness, self._seen_s if was_blind else now_s)
            self._seen_s = now_s
        self._openness = openness
        self._measure(now_s)

    def cut_short(self) -> None:
        """Ends a running closure where it was last seen."""
        self._dip_since_s, self._fully_open = None, False
        self._end_closure(self._seen_s, _LEAST_CUT_BLINK_S)

    def _count(self, start_s: float, end_s: float, openness: float) -> None:
        self._observed.add(start_s, end_s)
        if self._shut_since_s is None:
            return
        if openness <= self._eyes.closed_below:
            self._shut_so_far.append((start_s, end_s))
        # A closure counts towards PERCLOS, from its start, once it is too long for a blink.
        if end_s - self._shut_since_s >= self._driver.long_closure_s - TOLERANCE_S:
            for span in self._shut_so_far:
                self._shut.add(*span)
            self._shut_so_far.clear()

    def _watch(self, openness: float, reopened_s: float) -> None:
        now_s, driver = self._alarms.now_s, self._driver
        if self._shut_since_s is None and openness <= self._eyes.closed_below:
            self._shut_since_s, self._dip_since_s, self._fully_open = now_s, None, False
        if self._shut_since_s is not None:
            if openness <= self._eyes.reopened_above:
                for kind, duration_s in self._alarm_after_s.items():
                    self._alarms.raise_after(kind, self._shut_since_s, duration_s)
                return
            self._end_closure(reopened_s, 0.0)
        # A quick blink may never be caught fully shut.
        if openness > driver.blink_below + _DIP_MARGIN:
            if self._dip_since_s is not None and now_s - self._dip_since_s < driver.long_closure_s:
                self._blink(self._dip_since_s, now_s)
            self._dip_since_s, self._fully_open = None, True
        elif openness < driver.blink_below and self._fully_open:
            self._dip_since_s, self._fully_open = now_s, False

    def _end_closure(self, end_s: float, least_s: float) -> None:
        start_s, self._shut_since_s = self._shut_since_s, None
        self._shut_so_far.clear()
        if start_s is None:
            return
        duration_s = end_s - start_s + TOLERANCE_S
        for kind, after_s in self._alarm_after_s.items():
            # The threshold may have passed between the last shut frame and this one.
            if duration_s >= after_s:
                self._alarms.raise_(kind, start_s)
            self._alarms.end(kind, end_s)
        if least_s <= duration_s < self._driver.long_closure_s:
            self._blink(start_s, end_s)
        elif self._driver.long_closure_s <= duration_s < self._driver.microsleep_s:
            self._alarms.report(EventType.LONG_CLOSURE, start_s, end_s)

    def _blink(self, start_s: float, end_s: float) -> None:
        self._alarms.report(EventType.BLINK, start_s, end_s)
        self._blinks.add(start_s, end_s, merge=False)

    def _measure(self, now_s: float) -> None:
        driver = self._driver
        observed_s, shut_s = self._observed.total_s(now_s), self._shut.total_s(now_s)
        blinking_s, blinks = self._blinks.total_s(now_s), len(self._blinks)
        self.coverage = min(observed_s / driver.perclos_window_s, 1.0)
        enough = observed_s >= driver.perclos_min_observed_s - TOLERANCE_S
        self.perclos = min(shut_s / observed_s, 1.0) if enough and observed_s else None
        enough = observed_s >= driver.blink_rate_min_observed_s
        self.blinks_per_minute = 60 * blinks / observed_s if enough else None
        self.mean_blink_s = blinking_s / blinks if blinks else None
        if self.perclos is None or self.perclos < min(driver.alert_perclos, driver.drowsy_perclos):
            self._alarms.end(EventType.DROWSY, now_s)
        elif self.perclos >= driver.drowsy_perclos:
            self._alarms.raise_(EventType.DROWSY, now_s)
