"""The CSV of frames and the JSON Lines of events. Every line is flushed as it is written."""

import json
from collections.abc import Sequence
from pathlib import Path

from livetrack.loop import Controls, Output, Step
from livetrack.output.columns import COLUMNS, csv_rows
from livetrack.output.lines import open_lines
from livetrack.results import Event


class _Lines(Output):
    needs_colour = False

    def __init__(self, name: str | Path, controls: Controls | None = None) -> None:
        self._lines = open_lines(name, controls or Controls())

    def _write(self, line: str) -> None:
        self._lines.write(line + "\n")

    def close(self) -> None:
        self._lines.close()


class FrameTable(_Lines):
    """The CSV. `controls` lets a stop end the wait for a pipe that nobody reads."""

    def __init__(self, name: str | Path, controls: Controls | None = None) -> None:
        super().__init__(name, controls)
        self._write(",".join(COLUMNS))

    def on_step(self, step: Step) -> None:
        """Writes a row for each reported face."""
        self._write(csv_rows(step))


class EventLines(_Lines):
    """The events, one JSON object a line."""

    def on_step(self, step: Step) -> None:
        """Notices a reader that has left."""
        self._lines.check()  # The next event may be minutes away.

    def on_events(self, events: Sequence[Event]) -> None:
        """Writes a line for each."""
        for event in events:
            times = {"start_s": event.start_s, "end_s": event.end_s, "time_s": event.time_s}
            rounded = {name: None if at is None else round(at, 6) for name, at in times.items()}
            direction = {"direction": event.direction} if event.direction else {}
            self._write(json.dumps({"type": event.type, **rounded, **direction}))
