"""The loop's side of recording, which a key can switch on and off."""

from pathlib import Path

from livetrack.capture.recorder import Recorder
from livetrack.capture.source import Source
from livetrack.config import Config
from livetrack.loop import Output, Step


class RecordingSwitch(Output):
    """Records the source's frames from `start` until `close`, any number of times."""

    needs_colour = False

    def __init__(self, config: Config, source: Source) -> None:
        self._config, self._source = config, source
        self._recorder: Recorder | None = None

    @property
    def is_on(self) -> bool:
        """Whether frames are being recorded."""
        return self._recorder is not None

    def start(self, path: Path) -> None:
        """Records from the next frame on."""
        self.needs_colour = True
        keeps_pace = self._source.is_live and not self._source.is_bursty
        self._recorder = Recorder(path, self._config, overwrite=True, may_miss=keeps_pace)

    def on_step(self, step: Step) -> None:
        """Records the frame, if recording is on."""
        if self._recorder:
            self._recorder.rotate_deg = self._source.rotate_deg
            self._recorder.add(step.frame)

    def on_seek(self) -> None:
        """A recording ends here, since its replay would take the jump for time that ran on."""
        self.close()

    def close(self) -> None:
        """Finishes the file."""
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.close()
