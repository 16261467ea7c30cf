"""What a whole run came to."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from livetrack.capture.source import Source
from livetrack.driver.timing import LONGEST_STEP_S
from livetrack.results import DriverState, Event, EventType, Result

_SHORTER_CLASS = {EventType.SLEEP: EventType.MICROSLEEP, EventType.UNRESPONSIVE: EventType.SLEEP}


@dataclass(frozen=True)
class Summary:
    """`counts` has every event type. Each closure is counted once, by its longest class."""

    frames: int
    frames_found: int
    duration_s: float
    counts: dict[EventType, int]
    mean_blink_s: float | None
    max_perclos: float | None
    dropped_frames: int
    lost_s: float
    off_road_share: float | None = None  # Of the time in which the driver's direction was known.
    longest_glance_s: float | None = None

    def __str__(self) -> str:
        share = self.frames_found / self.frames if self.frames else 0.0
        parts = [
            f"{self.frames} frame{'s' * (self.frames != 1)} over {self.duration_s:.1f} s",
            f"eyes found in {self.frames_found} ({share:.1%})",
        ]
        parts += [f"{kind} x{count}" for kind, count in self.counts.items() if count]
        if self.max_perclos is not None:
            parts.append(f"highest PERCLOS {self.max_perclos:.1%}")
        if self.longest_glance_s is not None and self.off_road_share is not None:
            parts.append(f"off the road {self.off_road_share:.1%}")
            parts.append(f"longest glance {self.longest_glance_s:.1f} s")
        if self.dropped_frames:
            parts.append(f"{self.dropped_frames} frames dropped")
        return ", ".join(parts)


class Tally:
    """Sums a run up as it goes, in constant memory."""

    def __init__(self) -> None:
        self._frames = self._found = 0
        self._first_s = self._last_s = self._watched_s = 0.0
        self._counts: Counter[EventType] = Counter()
        self._totals_s = dict.fromkeys(EventType, 0.0)
        self._last_start_s: dict[EventType, float] = {}
        self._max_perclos: float | None = None
        self._longest_glance_s: float | None = None
        self._directed_s = -math.inf

    def add_frame(self, result: Result, state: DriverState) -> None:
        """Takes in a frame, and the monitor's state after it."""
        if not self._frames:
            self._first_s = result.time_s
        self._frames += 1
        self._found += result.found
        self._last_s = result.time_s
        if result.found or state.away:
            step_s, self._directed_s = result.time_s - self._directed_s, result.time_s
            self._watched_s += step_s if 0 < step_s <= LONGEST_STEP_S else 0.0
        if state.perclos is not None:
            self._max_perclos = max(state.perclos, self._max_perclos or 0.0)

    def add_events(self, events: Iterable[Event]) -> None:
        """Events count when they are over."""
        for event in events:
            if event.end_s is None:
                continue
            kind, duration_s = event.type, event.end_s - event.start_s
            self._counts[kind] += 1
            self._totals_s[kind] += duration_s
            self._last_start_s[kind] = event.start_s
            # A look away can be unresponsive too, and then stands for no sleep.
            if (shorter := _SHORTER_CLASS.get(kind)) and self._last_start_s.get(
                shorter
            ) == event.start_s:
                self._counts[shorter] -= 1
            if kind is EventType.GLANCE:
                self._longest_glance_s = max(duration_s, self._longest_glance_s or 0.0)

    def summary(self, source: Source) -> Summary:
        """The run so far."""
        blinks, away_s = self._counts[EventType.BLINK], self._totals_s[EventType.GLANCE]
        return Summary(
            self._frames,
            self._found,
            self._last_s - self._first_s,
            {kind: self._counts[kind] for kind in EventType},
            self._totals_s[EventType.BLINK] / blinks if blinks else None,
            self._max_perclos,
            source.dropped,
            source.lost_s,
            min(away_s / self._watched_s, 1.0) if self._watched_s else None,
            self._longest_glance_s,
        )
