"""The beep of an alarm, through the system's own player or else the terminal's bell."""

import logging
import shutil
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np

from livetrack.loop import Output, Step

_log = logging.getLogger("livetrack")

_PLAYERS = ("afplay", "paplay", "pw-play", "aplay")
_SAMPLE_RATE_HZ, _PITCH_HZ = 22050, 880
_BEEP_S, _REPEAT_S = 0.3, 0.8


class AlarmSound(Output):
    def __init__(self, muted: bool) -> None:
        self.muted = muted
        self._players = [player for name in _PLAYERS if (player := shutil.which(name))]
        self._folder = tempfile.TemporaryDirectory(prefix="livetrack-")
        self._playing: subprocess.Popen[bytes] | None = None
        self._next_s = 0.0

    def on_step(self, step: Step) -> None:
        if self._playing and (status := self._playing.poll()) is not None:
            self._playing = None
            if status:
                _log.debug("%s could not play the alarm", self._players.pop(0))
                self._next_s = 0.0
        if (
            step.state.alarms
            and not (self.muted or self._playing)
            and time.monotonic() > self._next_s
        ):
            self._next_s = time.monotonic() + _REPEAT_S
            self._beep()

    def _beep(self) -> None:
        path = Path(self._folder.name) / "alarm.wav"
        if not path.exists():
            _write_beep(path)
        if sys.platform == "win32":
            import winsound

            winsound.PlaySound(str(path), winsound.SND_FILENAME | winsound.SND_ASYNC)
        elif self._players:
            quiet = subprocess.DEVNULL
            command = [self._players[0], str(path)]
            self._playing = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
        elif sys.stderr.isatty():
            print("\a", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._playing:
            self._playing.terminate()
            self._playing.wait()
        self._folder.cleanup()


def _write_beep(path: Path) -> None:
    time_s = np.arange(int(_BEEP_S * _SAMPLE_RATE_HZ)) / _SAMPLE_RATE_HZ
    fade = np.minimum(np.minimum(time_s, _BEEP_S - time_s) / 0.01, 1)
    samples = 20000 * fade * np.sin(2 * np.pi * _PITCH_HZ * time_s)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, _SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
