"""The one loop behind every command: source, tracker, monitor, outputs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from livetrack.capture.jpeg import tracked_image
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

    # If no output does as the run starts, a camera's frames may come in grey, which is quicker.
    needs_colour = True

    def on_step(self, step: Step) -> None:
        """Called for every frame."""

    def on_events(self, events: Sequence[Event]) -> None:
        """Called when there are events, and for those that the end of the input closes."""

    def on_seek(self) -> None:
        """Called when the next frame will not follow from the last. All alarms have ended."""

    def close(self) -> None:
        """Called by whoever made the output."""


@dataclass
class Controls:
    """How keys and signals reach the loop, between frames."""

    stop: bool = False
    set_ahead: bool = False
    next_face: bool = False
    seek_s: float | None = None
    loop: bool = False  # Whether the end of the source leads to its start.


def run(
    source: Source, config: Config, outputs: Sequence[Output], controls: Controls | None = None
) -> Summary:
    """Takes every frame of the source through the tracker and the monitor to the outputs."""
    tracker, monitor, tally = Tracker(config), DriverMonitor(config), Tally()
    controls = controls or Controls()
    last_s = skipped_s = 0.0
    source.prepare_for_loop(any(output.needs_colour for output in outputs))

    def publish(events: Sequence[Event]) -> None:
        if events:
            tally.add_events(events)
            for output in outputs:
                output.on_events(events)

    try:
        while True:
            has_sought = controls.seek_s is not None
            if controls.seek_s is not None:
                # Nothing that was measured may reach across time that was not watched.
                publish(monitor.finish())
                tracker, monitor = Tracker(config), DriverMonitor(config)
                source.seek(controls.seek_s)
                controls.seek_s = None
                for output in outputs:
                    output.on_seek()
            if (frame := next(source, None)) is None:
                if has_sought or not controls.loop:
                    break
                controls.seek_s = 0.0
                continue
            skipped_s += frame.time_s - last_s if has_sought else 0.0
            last_s = frame.time_s
            if controls.set_ahead:
                frame, controls.set_ahead = replace(frame, set_ahead=True), False
            if controls.next_face:
                frame, controls.next_face = replace(frame, next_face=True), False
            if frame.set_ahead:
                monitor.set_ahead()
            if frame.next_face:
                tracker.next_face()
            image = tracked_image(frame)
            started_s = time.perf_counter()
            if isinstance(source, SavedTable):
                result = source.result
            elif source.is_still and frame.image is not None:
                result = detect(frame.image, config)
            else:
                result = tracker.update(image, frame.time_s)
            tracking_s = time.perf_counter() - started_s
            publish(monitor.update(result))
            step = Step(frame, result, monitor.state, tracking_s, tracker.matches)
            tally.add_frame(result, step.state)
            for output in outputs:
                output.on_step(step)
            if controls.stop:
                break
            del frame, image, step  # Or this picture would be held while the next is decoded.
    finally:
        # Even a run that fails must not leave an alarm raised for whoever is listening.
        publish(monitor.finish())
    summary = tally.summary(source)
    return replace(summary, duration_s=summary.duration_s - skipped_s)
