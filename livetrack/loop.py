"""The one loop behind every command: source, tracker, monitor, outputs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from livetrack.capture.source import Source
from livetrack.capture.table import SavedTable
from livetrack.config import Config
from livetrack.detection.matcher import Match
from livetrack.driver.monitor import DriverMonitor
from livetrack.results import DriverState, Event, Frame, Result
from livetrack.summary import Summary, Tally
from livetrack.tracking.still import detect
from livetrack.tracking.tracker import Tracker


class Step(NamedTuple):
    """What one frame came to."""

    frame: Frame
    result: Result
    state: DriverState
    tracking_s: float  # The machine's time, for display; no table holds it.
    matches: Sequence[Match] = ()  # With the terrain and pits that the tracker used.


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
    """Takes every frame of the source through the tracker and the monitor to the outputs."""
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
            if frame.next_face:
                tracker.next_face()
            started_s = time.perf_counter()
            if isinstance(source, SavedTable):
                result = source.result
            elif source.is_still and frame.image is not None:
                result = detect(frame.image, config)
            else:
                result = tracker.update(frame.image, frame.time_s)
            tracking_s = time.perf_counter() - started_s
            publish(monitor.update(result))
            step = Step(frame, result, monitor.state, tracking_s, tracker.matches)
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
