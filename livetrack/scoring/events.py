"""Scoring the monitor's events against the intervals in an `events.csv`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from livetrack.capture.opening import open_recorded
from livetrack.config import Config
from livetrack.driver.monitor import DriverMonitor
from livetrack.errors import DataError
from livetrack.loop import Output, Step, run
from livetrack.results import Event, EventType
from livetrack.scoring.folders import progress
from livetrack.table_file import read_table

# These are scored in every clip; another type, only if the table names it somewhere.
ALWAYS_SCORED = (EventType.MICROSLEEP, EventType.YAWN, EventType.DISTRACTION)
# These alarms come on the way to a graver one, so they are not false where that is labelled.
_ON_THE_WAY = {
    EventType.SLEEP: (EventType.MICROSLEEP,),
    EventType.UNRESPONSIVE: (EventType.MICROSLEEP, EventType.SLEEP, EventType.DISTRACTION),
}


class Interval(NamedTuple):
    """A labelled stretch. An `optional` one need not be found, and is no error if it is."""

    type: EventType
    start_s: float
    end_s: float
    optional: bool


class Mistake(NamedTuple):
    """An interval that was missed, or an event that lies in none."""

    path: Path
    is_miss: bool
    type: EventType
    start_s: float
    end_s: float


@dataclass
class EventScore:
    """All clips together. `delays_s` has one for each interval that was found."""

    types: Sequence[EventType]
    clips: int = 0
    duration_s: float = 0.0
    delays_s: defaultdict[EventType, list[float]] = field(default_factory=lambda: defaultdict(list))
    mistakes: list[Mistake] = field(default_factory=list)

    @property
    def clips_right(self) -> int:
        """Those without a mistake."""
        return self.clips - len({mistake.path for mistake in self.mistakes})

    def counts(self, kind: EventType) -> tuple[int, int, int]:
        """Found, missed and false."""
        own = [mistake.is_miss for mistake in self.mistakes if mistake.type is kind]
        return len(self.delays_s[kind]), sum(own), len(own) - sum(own)

    def add(
        self, path: Path, intervals: Sequence[Interval], events: Sequence[Event], duration_s: float
    ) -> None:
        """Scores one clip."""
        self.clips, self.duration_s = self.clips + 1, self.duration_s + duration_s
        spans = list(_spans(events, self.types))
        for interval in (one for one in intervals if not one.optional):
            if issued_s := [at_s for span, at_s in spans if _overlap(span, interval)]:
                self.delays_s[interval.type].append(min(issued_s) - interval.start_s)
            else:
                self.mistakes.append(Mistake(path, True, *interval[:3]))
        allowed = [
            interval._replace(type=kind)
            for interval in intervals
            for kind in (interval.type, *_ON_THE_WAY.get(interval.type, ()))
        ]
        for span, _ in spans:
            if not any(_overlap(span, interval) for interval in allowed):
                self.mistakes.append(Mistake(path, False, *span[:3]))


def _overlap(first: Interval, second: Interval) -> bool:
    return (
        first.type is second.type
        and first.start_s <= second.end_s
        and second.start_s <= first.end_s
    )


def _spans(events: Sequence[Event], types: Sequence[EventType]) -> Iterator[tuple[Interval, float]]:
    """Each whole event, and when the user first heard of it."""
    raised_s: dict[EventType, float] = {}
    for event in (one for one in events if one.type in types):
        if event.end_s is None:
            raised_s[event.type] = event.time_s
        else:
            span = Interval(event.type, event.start_s, event.end_s, False)
            yield span, raised_s.pop(event.type, event.time_s)


def read_intervals(table: Path) -> dict[Path, list[Interval]]:
    """For each clip. A row without a type lists a clip in which nothing happens."""
    clips: dict[Path, list[Interval]] = {}
    for row in read_table(table, ("file", "type", "start_s", "end_s")):
        intervals = clips.setdefault(row.file(), [])
        if any(row.cells.get(column) for column in ("type", "start_s", "end_s")):
            kind = EventType(row.choice("type", list(EventType)))
            start_s, end_s = row.seconds("start_s"), row.seconds("end_s")
            if end_s < start_s:
                raise row.error("it ends before it starts; end_s is a time, not a length")
            intervals.append(Interval(kind, start_s, end_s, row.flag("optional")))
    return clips


class _Monitors(Output):
    """The events for each config: the loop's own, then those of a monitor for each of the rest."""

    needs_colour = False

    def __init__(self, configs: Sequence[Config]) -> None:
        self._monitors = [DriverMonitor(config) for config in configs[1:]]
        self._events: list[list[Event]] = [[] for _ in configs]
        self.last_s = 0.0

    def on_events(self, events: Sequence[Event]) -> None:
        self._events[0] += events

    def on_step(self, step: Step) -> None:
        self.last_s = step.result.time_s
        for monitor, events in zip(self._monitors, self._events[1:], strict=True):
            if step.frame.set_ahead:
                monitor.set_ahead()
            events += monitor.update(step.result)

    def finish(self) -> list[list[Event]]:
        for monitor, events in zip(self._monitors, self._events[1:], strict=True):
            events += monitor.finish()
        return self._events


def score_events(table: Path, configs: Sequence[Config]) -> list[EventScore]:
    """A score for each config. Each clip is tracked once, with the first."""
    clips = read_intervals(table)
    named = {interval.type for intervals in clips.values() for interval in intervals}
    types = [*ALWAYS_SCORED, *(kind for kind in EventType if kind in named - {*ALWAYS_SCORED})]
    scores = [EventScore(types) for _ in configs]
    for path, intervals in progress(clips.items(), "events"):
        monitors = _Monitors(configs)
        with open_recorded(path, configs[0]) as source:
            duration_s = run(source, configs[0], [monitors]).duration_s
        if late := [one for one in intervals if one.start_s > monitors.last_s]:
            raise DataError(
                f"{table}: {path.name} ends at {monitors.last_s:.1f} s, before the "
                f"{late[0].type} at {late[0].start_s:g} s; write times as seconds, or as 1:23.5"
            )
        for score, events in zip(scores, monitors.finish(), strict=True):
            score.add(path, intervals, events, duration_s)
    return scores
