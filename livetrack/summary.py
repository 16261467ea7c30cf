"""What a whole run came to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from livetrack.capture.source import Source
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

    def __str__(self) -> str:
        share = self.frames_found / self.frames if self.frames else 0.0
        parts = [
            f"{self.frames} frame{'s' * (self.frames != 1)} over {self.duration_s:.1f} s",
            f"eyes found in {self.frames_found} ({share:.1%})",
        ]
        parts += [f"{kind} x{count}" for kind, count in self.counts.items() if count]
        if self.max_perclos is not None:
            parts.append(f"highest PERCLOS {self.max_perclos:.1%}")
        if self.dropped_frames:
            parts.append(f"{self.dropped_frames} frames dropped")
        return ", ".join(parts)


class Tally:
    def __init__(self) -> None:
        self._frames = self._found = 0
        self._first_s = self._last_s = self._blinking_s = 0.0
        self._counts: Counter[EventType] = Counter()
        self._max_perclos: float | None = None

    def add_frame(self, result: Result, state: DriverState) -> None:
        if not self._frames:
            self._first_s = result.time_s
        self._frames += 1
        self._found += result.found
        self._last_s = result.time_s
        if state.perclos is not None:
            self._max_perclos = max(state.perclos, self._max_perclos or 0.0)

    def add_events(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.end_s is None:
                continue
            self._counts[event.type] += 1
            if event.type in _SHORTER_CLASS:
                self._counts[_SHORTER_CLASS[event.type]] -= 1
            if event.type is EventType.BLINK:
                self._blinking_s += event.end_s - event.start_s

    def summary(self, source: Source) -> Summary:
        blinks = self._counts[EventType.BLINK]
        return Summary(
            self._frames,
            self._found,
            self._last_s - self._first_s,
            {kind: self._counts[kind] for kind in EventType},
            self._blinking_s / blinks if blinks else None,
            self._max_perclos,
            source.dropped,
            source.lost_s,
        )
