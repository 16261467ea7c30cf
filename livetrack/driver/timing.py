"""Raised alarms, and time summed over a sliding window."""

from collections import deque

from livetrack.results import Event, EventType

# Frame times are rounded, so a threshold counts as reached this much early.
TOLERANCE_S = 1e-6


class Alarms:
    """Issues events, and sees to it that each alarm is raised once and ended once."""

    def __init__(self) -> None:
        self.now_s = 0.0
        self.raised: dict[EventType, float] = {}
        self._events: list[Event] = []

    def report(self, kind: EventType, start_s: float, end_s: float) -> None:
        self._events.append(Event(kind, start_s, end_s, self.now_s))

    def raise_(self, kind: EventType, start_s: float) -> None:
        if kind not in self.raised:
            self.raised[kind] = start_s
            self._events.append(Event(kind, start_s, None, self.now_s))

    def raise_after(self, kind: EventType, start_s: float, duration_s: float) -> None:
        if self.now_s - start_s >= duration_s - TOLERANCE_S:
            self.raise_(kind, start_s)

    def end(self, kind: EventType, end_s: float) -> None:
        if kind in self.raised:
            start_s = self.raised.pop(kind)
            self.report(kind, start_s, max(start_s, end_s))

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events


class Spans:
    """Stretches of time within the last `window_s`. Older ones are forgotten."""

    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._spans: deque[list[float]] = deque()
        self._sum_s = 0.0

    def __len__(self) -> int:
        return len(self._spans)

    def add(self, start_s: float, end_s: float, merge: bool = True) -> None:
        if merge and self._spans and start_s <= self._spans[-1][1]:
            last = self._spans[-1]
            start_s, last[1] = last[1], end_s
        else:
            self._spans.append([start_s, end_s])
        self._sum_s += end_s - start_s

    def total_s(self, now_s: float) -> float:
        horizon_s = now_s - self._window_s
        while self._spans and self._spans[0][1] <= horizon_s:
            start_s, end_s = self._spans.popleft()
            self._sum_s -= end_s - start_s
        if not self._spans:
            self._sum_s = 0.0
            return 0.0
        return self._sum_s - max(horizon_s - self._spans[0][0], 0.0)

    @property
    def first_start_s(self) -> float:
        return self._spans[0][0]
