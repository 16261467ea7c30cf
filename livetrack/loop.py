"""The one loop behind every command: source, tracker, monitor, outputs."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from livetrack.capture.opening import open_file
from livetrack.capture.source import Source, redact
from livetrack.config import Config
from livetrack.driver.monitor import DriverMonitor
from livetrack.errors import SourceError
from livetrack.results import DriverState, Event, Frame, Result
from livetrack.summary import Summary, Tally
from livetrack.tracking.still import detect
from livetrack.tracking.tracker import Tracker


class Step(NamedTuple):
    frame: Frame
    result: Result
    state: DriverState
    tracking_s: float  # The machine's time, for display; no table holds it.


class Output:
    """Receives what the loop produces. A subclass overrides what it needs."""

    def on_step(self, step: Step) -> None:
        """Called for every frame."""

    def on_events(self, events: Sequence[Event]) -> None:
        """Called when there are events, and for those that the end of the input closes."""

    def close(self) -> None:
        """Called by whoever made the output."""


@dataclass
class Controls:
    """How keys and signals reach the loop, between frames."""

    stop: bool = False
    set_ahead: bool = False
    next_face: bool = False


def run(
    source: Source, config: Config, outputs: Sequence[Output], controls: Controls | None = None
) -> Summary:
    tracker, monitor, tally = Tracker(config), DriverMonitor(config), Tally()
    controls = controls or Controls()

    def publish(events: Sequence[Event]) -> None:
        if events:
            tally.add_events(events)
            for output in outputs:
                output.on_events(events)

    try:
        for frame in source:
            if controls.set_ahead:
                frame, controls.set_ahead = replace(frame, set_ahead=True), False
            if controls.next_face:
                frame, controls.next_face = replace(frame, next_face=True), False
            if frame.set_ahead:
                monitor.set_ahead()
            started_s = time.perf_counter()
            if source.is_still and frame.image is not None:
                result = detect(frame.image, config)
            else:
                result = tracker.update(frame.image, frame.time_s)
            tracking_s = time.perf_counter() - started_s
            publish(monitor.update(result))
            step = Step(frame, result, monitor.state, tracking_s)
            tally.add_frame(result, step.state)
            for output in outputs:
                output.on_step(step)
            if controls.stop:
                break
            del frame, step  # Or this picture would be held while the next is decoded.
    finally:
        # Even a run that fails must not leave an alarm raised for whoever is listening.
        publish(monitor.finish())
    return tally.summary(source)


@dataclass(frozen=True)
class Replay:
    results: list[Result]
    events: list[Event]
    summary: Summary


@dataclass
class _Collector(Output):
    results: list[Result] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    def on_step(self, step: Step) -> None:
        self.results.append(step.result)

    def on_events(self, events: Sequence[Event]) -> None:
        self.events += events


def open_recorded(path: str | os.PathLike[str], config: Config) -> Source:
    """Like `open_source`, but refuses what would never end."""
    if isinstance(path, int) or "://" in str(path):
        raise SourceError(f"{redact(str(path))} is live; record it first, with --record")
    return open_file(Path(path), config.capture)


def replay(path: str | os.PathLike[str], config: Config | None = None) -> Replay:
    """Tracks and monitors a whole recording, video or folder of pictures."""
    config, collector = config or Config(), _Collector()
    with open_recorded(path, config) as source:
        summary = run(source, config, [collector])
    return Replay(collector.results, collector.events, summary)
