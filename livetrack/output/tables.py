"""The CSV of frames and the JSON Lines of events. Every line is flushed as it is written."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from livetrack.errors import writing
from livetrack.loop import Output, Step
from livetrack.output.columns import COLUMNS, csv_rows
from livetrack.output.files import STANDARD_OUTPUT
from livetrack.results import Event


class _Lines(Output):
    def __init__(self, name: str | Path) -> None:
        self._name = name
        with writing(name):
            piped = name == STANDARD_OUTPUT
            self._file = sys.stdout if piped else Path(name).open("w", encoding="ascii", newline="")  # noqa: SIM115

    def _write(self, line: str) -> None:
        with writing(self._name):
            self._file.write(line + "\n")
            self._file.flush()

    def close(self) -> None:
        if self._name != STANDARD_OUTPUT:
            with writing(self._name):
                self._file.close()


class FrameTable(_Lines):
    def __init__(self, name: str | Path) -> None:
        super().__init__(name)
        self._write(",".join(COLUMNS))

    def on_step(self, step: Step) -> None:
        self._write(csv_rows(step))


class EventLines(_Lines):
    def on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            times = {"start_s": event.start_s, "end_s": event.end_s, "time_s": event.time_s}
            rounded = {name: None if at is None else round(at, 6) for name, at in times.items()}
            self._write(json.dumps({"type": event.type, **rounded}))
