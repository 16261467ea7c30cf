"""`replay`: a whole file through the loop, kept in memory."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from livetrack.capture.cameras import Connectable
from livetrack.capture.opening import open_recorded
from livetrack.config import Config
from livetrack.loop import Output, Step, run
from livetrack.output.columns import Cell, as_columns
from livetrack.results import DriverState, Event, Frame, Result
from livetrack.summary import Summary


@dataclass(frozen=True)
class Replay:
    """All that a whole file came to. `states` and `frames` go with `results`, without pictures."""

    results: list[Result]
    events: list[Event]
    summary: Summary
    states: list[DriverState] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list, repr=False)

    def table(self) -> dict[str, list[Cell]]:
        """The CSV's columns, as `pandas.DataFrame` takes them. An empty cell is None."""
        steps = zip(self.frames, self.results, self.states, strict=True)
        return as_columns(Step(*step, 0.0) for step in steps)


@dataclass
class _Collector(Output):
    needs_colour = False
    frames: list[Frame] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    states: list[DriverState] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    def on_step(self, step: Step) -> None:
        frame = step.frame
        self.frames.append(frame if frame.image is None else replace(frame, image=None))
        self.results.append(step.result)
        self.states.append(step.state)

    def on_events(self, events: Sequence[Event]) -> None:
        self.events += events


def replay(path: str | os.PathLike[str] | Connectable, config: Config | None = None) -> Replay:
    """Tracks and monitors a whole recording, video or folder of pictures.

    A saved CSV is only monitored again. A `FakeCamera` is played to its end.
    """
    config, collector = config or Config(), _Collector()
    with open_recorded(path, config) as source:
        summary = run(source, config, [collector])
    return Replay(collector.results, collector.events, summary, collector.states, collector.frames)
