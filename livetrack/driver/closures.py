"""Blinks and longer closures, from the evidence of both eyes over time."""

from dataclasses import dataclass, field

from livetrack.config import Config
from livetrack.driver.observation import Observation
from livetrack.driver.timing import TOLERANCE_S, Alarms, Spans
from livetrack.results import EventType

# A dip counts as a blink only between frames this much wider than its threshold.
_DIP_MARGIN = 0.1
# A moment's closure just before the eyes vanish is more likely a hand than a lid.
_LEAST_CUT_BLINK_S = 0.1
# To end a closure, eyes must be open for this share of its length, up to `reopen_s`. So two quick
# blinks stay two. One frame counts for no more than the longest, whatever the rate.
_REOPEN_SHARE, _LONGEST_FRAME_S = 0.3, 0.1
# Shut frames wear that evidence down more slowly, so eyes open a third of the time are not shut.
_FORGETTING = 0.45
# Lids that only part are weaker evidence than eyes wide open.
_PARTED_WEIGHT, _WIDE_OPEN = 0.5, 0.65
# Eyes must be seen shut for longer than most blinks, to be thought shut while out of sight.
_LEAST_SEEN_SHUT_S = 0.25
_CAUSE = "closure"


@dataclass
class _Closure:
    """Eyes that are shut, as far as the evidence goes."""

    start_s: float
    counted_from_s: float  # After the start, if a yawn or a laugh excuses the first part.
    reopened_s: float | None = None  # Since when they have read open, if they do.
    open_evidence_s: float = 0.0
    shut_s: float = 0.0
    sure_shut_s: float = 0.0  # The same, weighed by confidence.
    may_be_look_down: bool = False
    is_asleep: bool = False
    uncounted: list[tuple[float, float]] = field(default_factory=list)


class Closures:
    """Raises the closure alarms, and gathers the time shut for PERCLOS in `shut`."""

    def __init__(self, config: Config, alarms: Alarms) -> None:
        self._eyes, self._driver, self._alarms = config.eyes, config.driver, alarms
        window_s = config.driver.perclos_window_s
        self.observed, self.shut = Spans(window_s), Spans(window_s)
        self._closure: _Closure | None = None
        self._openness: float | None = None
        self._seen_s = 0.0
        self._dip_since_s: float | None = None
        self._fully_open = False

    @property
    def is_shut(self) -> bool:
        """Whether the eyes have been shut for longer than a blink."""
        closure = self._closure
        return bool(closure and self._alarms.now_s - closure.start_s >= self._driver.long_closure_s)

    @property
    def is_asleep(self) -> bool:
        """Whether the closure has raised an alarm."""
        return bool(self._closure and self._closure.is_asleep)

    def update(
        self, seen: Observation, step_s: float, is_bowed: bool, has_sunk: bool, is_excused: bool
    ) -> None:
        """`step_s` is 0 if the last frame is too long ago to vouch for the time since.

        A head that `has_sunk` out of sight keeps the eyes that it went down with.
        """
        now_s, closure, openness = self._alarms.now_s, self._closure, seen.openness
        if openness is None and has_sunk and step_s and closure and closure.reopened_s is None:
            openness = 0.0 if closure.shut_s >= _LEAST_SEEN_SHUT_S - TOLERANCE_S else None
        was_blind = self._openness is None or not step_s
        if self._openness is not None and step_s:
            self.observed.add(now_s - step_s, now_s)
            if closure and self._openness <= self._eyes.closed_below:
                closure.uncounted.append((now_s - step_s, now_s))
        if (was_blind or openness is None) and now_s - self._seen_s > self._driver.bridge_gap_s:
            self.finish()
        if openness is not None:
            self._weigh(openness, seen.confidence, step_s, self._seen_s if was_blind else now_s)
            if (closure := self._closure) and closure.reopened_s is None:
                self._judge(closure, is_bowed, is_excused)
            self._seen_s = now_s
        self._openness = openness

    def finish(self) -> None:
        """Ends a running closure where it was last seen."""
        self._dip_since_s, self._fully_open = None, False
        if closure := self._closure:
            if closure.reopened_s is None:
                self._end(closure, self._seen_s, _LEAST_CUT_BLINK_S)
            else:
                self._end(closure, closure.reopened_s, 0.0)

    def _weigh(self, openness: float, confidence: float, step_s: float, since_s: float) -> None:
        now_s, closure, eyes = self._alarms.now_s, self._closure, self._eyes
        frame_s = min(step_s, _LONGEST_FRAME_S)
        if closure is None and openness <= eyes.closed_below:
            closure = self._closure = _Closure(now_s, now_s)
            self._dip_since_s, self._fully_open = None, False
        if closure is None:
            self._watch_dips(openness)
        elif openness <= (eyes.reopened_above if closure.reopened_s is None else eyes.closed_below):
            closure.reopened_s = None
            closure.open_evidence_s = max(closure.open_evidence_s - _FORGETTING * frame_s, 0.0)
            closure.shut_s += step_s
            closure.sure_shut_s += step_s * confidence
        else:
            if closure.reopened_s is None:
                closure.reopened_s = since_s
            weight = 1.0 if openness >= _WIDE_OPEN else _PARTED_WEIGHT
            closure.open_evidence_s += frame_s * weight * max(confidence, _PARTED_WEIGHT)
            lasted_s = closure.reopened_s - closure.start_s
            needed_s = min(_REOPEN_SHARE * lasted_s, self._driver.reopen_s)
            if closure.open_evidence_s > needed_s + TOLERANCE_S:
                self._end(closure, closure.reopened_s, 0.0)
                self._watch_dips(openness)

    def _watch_dips(self, openness: float) -> None:
        """A quick blink may never be caught fully shut."""
        now_s, driver = self._alarms.now_s, self._driver
        if openness > driver.blink_below + _DIP_MARGIN:
            if self._dip_since_s is not None and now_s - self._dip_since_s < driver.long_closure_s:
                self._alarms.report(EventType.BLINK, self._dip_since_s, now_s)
            self._dip_since_s, self._fully_open = None, True
        elif openness < driver.blink_below and self._fully_open:
            self._dip_since_s, self._fully_open = now_s, False

    def _judge(self, closure: _Closure, is_bowed: bool, is_excused: bool) -> None:
        now_s, driver = self._alarms.now_s, self._driver
        lasted_s = now_s - closure.start_s + TOLERANCE_S
        # Lids follow the eyes down. Those that shut well before the head sank do not.
        closure.may_be_look_down |= is_bowed and lasted_s < driver.long_closure_s
        if not closure.is_asleep:
            if lasted_s >= driver.longest_excuse_s:
                closure.counted_from_s = closure.start_s
            elif is_excused:
                closure.counted_from_s = now_s
        self._escalate(closure, now_s)

    def _escalate(self, closure: _Closure, until_s: float) -> None:
        driver, start_s = self._driver, closure.counted_from_s
        lasted_s = until_s - start_s + TOLERANCE_S
        first_s = driver.microsleep_s
        if closure.may_be_look_down or closure.sure_shut_s < driver.unsure_below * closure.shut_s:
            first_s = min(max(first_s, driver.bowed_microsleep_s), driver.sleep_s)
        closure.is_asleep |= lasted_s >= first_s
        if closure.is_asleep:
            self._count(closure)
            self._alarms.raise_(EventType.MICROSLEEP, start_s)
            if lasted_s >= driver.sleep_s:
                self._alarms.raise_(EventType.SLEEP, start_s)
            if lasted_s >= driver.unresponsive_s:
                self._alarms.raise_(EventType.UNRESPONSIVE, start_s, _CAUSE)

    def _count(self, closure: _Closure) -> None:
        """For PERCLOS, once the closure is known to be neither a blink nor excused."""
        for start_s, end_s in closure.uncounted:
            if end_s > closure.counted_from_s:
                self.shut.add(start_s, end_s)
        closure.uncounted.clear()

    def _end(self, closure: _Closure, end_s: float, least_s: float) -> None:
        self._closure, driver, alarms = None, self._driver, self._alarms
        # A threshold may have passed between the last shut frame and the first open one.
        self._escalate(closure, end_s)
        alarms.end(EventType.MICROSLEEP, end_s)
        alarms.end(EventType.SLEEP, end_s)
        alarms.end(EventType.UNRESPONSIVE, end_s, _CAUSE)
        if closure.is_asleep:
            return
        if least_s <= end_s - closure.start_s + TOLERANCE_S < driver.long_closure_s:
            alarms.report(EventType.BLINK, closure.start_s, end_s)
        elif end_s - closure.counted_from_s + TOLERANCE_S >= driver.long_closure_s:
            self._count(closure)
            alarms.report(EventType.LONG_CLOSURE, closure.counted_from_s, end_s)
