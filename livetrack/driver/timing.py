"""Raised alarms, and time summed over a sliding window."""

from collections import deque

from livetrack.results import Direction, Event, EventType

# Frame times are rounded, so a threshold counts as reached this much early.
TOLERANCE_S = 1e-6
# Nothing is known of what happened between two frames further apart than this.
LONGEST_STEP_S = 1.0 + TOLERANCE_S


class Alarms:
    """Issues events, and sees to it that each alarm is raised once and ended once.

    An alarm may have more than one `cause`, and lasts while any of them does.
    """

    def __init__(self) -> None:
        self.now_s = 0.0
        self.raised: dict[EventType, float] = {}
        self.events: list[Event] = []
        self._causes: dict[EventType, set[str]] = {}

    def report(
        self, kind: EventType, start_s: float, end_s: float, direction: Direction | None = None
    ) -> None:
        """Issues something that is over."""
        self.events.append(Event(kind, start_s, max(start_s, end_s), self.now_s, direction))

    def raise_(self, kind: EventType, start_s: float, cause: str = "") -> None:
        """Does nothing more if the alarm is raised already."""
        if kind not in self.raised:
            self.raised[kind], self._causes[kind] = start_s, set()
            self.events.append(Event(kind, start_s, None, self.now_s))
        self._causes[kind].add(cause)

    def raise_after(
        self, kind: EventType, start_s: float, duration_s: float, cause: str = ""
    ) -> None:
        """Raises the alarm once its cause has lasted long enough."""
        if self.now_s - start_s >= duration_s - TOLERANCE_S:
            self.raise_(kind, start_s, cause)

    def end(self, kind: EventType, end_s: float, cause: str = "") -> None:
        """Does nothing if the alarm is not raised."""
        if kind in self.raised:
            self._causes[kind].discard(cause)
            if not self._causes[kind]:
                self.report(kind, self.raised.pop(kind), end_s)


class Spans:
    """Stretches of time within the last `window_s`. Older ones are forgotten."""

    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._spans: deque[list[float]] = deque()
        self._sum_s = 0.0

    def __len__(self) -> int:
        return len(self._spans)

    def add(self, start_s: float, end_s: float, merge: bool = True) -> None:
        """Spans are added in the order of their ends."""
        if merge and self._spans and start_s <= self._spans[-1][1]:
            last = self._spans[-1]
            start_s, last[1] = last[1], end_s
        else:
            self._spans.append([start_s, end_s])
        self._sum_s += end_s - start_s

    def total_s(self, now_s: float) -> float:
        """The time within the window that ends now."""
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
        """Of the oldest span that is remembered."""
        return self._spans[0][0]
