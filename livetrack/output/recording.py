"""The loop's side of recording, which a key can switch on and off."""

from pathlib import Path

from livetrack.capture.recorder import Recorder
from livetrack.config import RecordConfig
from livetrack.loop import Output, Step


class RecordingSwitch(Output):
    def __init__(self, config: RecordConfig, is_live: bool) -> None:
        self._config, self._is_live = config, is_live
        self._recorder: Recorder | None = None

    @property
    def is_on(self) -> bool:
        return self._recorder is not None

    def start(self, path: Path) -> None:
        self._recorder = Recorder(path, self._config, self._is_live)

    def on_step(self, step: Step) -> None:
        if self._recorder:
            self._recorder.add(step.frame)

    def close(self) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder:
            recorder.close()
