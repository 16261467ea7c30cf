"""The sound of an alarm, through the system's own player or else the terminal's bell."""

import logging
import shutil
import subprocess
import sys
import tempfile
import time
import wave
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.loop import Output, Step
from livetrack.results import EventType

_log = logging.getLogger("livetrack")

_PLAYERS = ("afplay", "paplay", "pw-play", "aplay")
_SAMPLE_RATE_HZ = 22050
_FADE_S = 0.01  # Or each beep would click.
# A player that takes this long over half a second of sound is stuck on a dead sound server.
_STUCK_AFTER_S = 3.0
_SLEEP_ALARMS = {EventType.MICROSLEEP, EventType.SLEEP, EventType.UNRESPONSIVE}


class _Tone(NamedTuple):
    name: str
    pitches_hz: tuple[int, ...]  # A beep each.
    beep_s: float
    loudness: float
    repeat_s: float


# Higher, faster and louder is heard as more urgent.
_URGENT = _Tone("urgent", (1320, 1760, 1320, 1760, 1320), 0.1, 0.9, 0.55)
_NOTICE = _Tone("notice", (660,), 0.3, 0.5, 1.2)


class AlarmSound(Output):
    """Beeps while an alarm is raised. A player that fails gets its turn again after the others."""

    needs_colour = False

    def __init__(self, muted: bool) -> None:
        self.muted = muted
        self._players = deque(player for name in _PLAYERS if (player := shutil.which(name)))
        self._folder = tempfile.TemporaryDirectory(prefix="livetrack-")
        self._playing: subprocess.Popen[bytes] | None = None
        self._started_s = float("-inf")
        self._failures = 0  # In a row.
        self._is_retry_due = self._has_warned = False

    def on_step(self, step: Step) -> None:
        """Starts the next beep if one is due."""
        elapsed_s = time.perf_counter() - self._started_s
        if self._playing and elapsed_s > _STUCK_AFTER_S:
            self._playing.kill()
        if self._playing and (status := self._playing.poll()) is not None:
            self._playing = None
            self._note(has_played=status == 0)
        if step.state.alarms and not (self.muted or self._playing):
            tone = _URGENT if _SLEEP_ALARMS.intersection(step.state.alarms) else _NOTICE
            if self._is_retry_due or elapsed_s > tone.repeat_s:
                self._started_s, self._is_retry_due = time.perf_counter(), False
                self._play(tone)

    def _play(self, tone: _Tone) -> None:
        path = Path(self._folder.name) / f"{tone.name}.wav"
        try:
            if not path.exists():
                _write_tone(path, tone)
            if sys.platform == "win32":
                import winsound

                winsound.PlaySound(str(path), winsound.SND_FILENAME | winsound.SND_ASYNC)
            elif self._players:
                quiet = subprocess.DEVNULL
                command = [self._players[0], str(path)]
                self._playing = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
            else:
                self._note(has_played=False)
        except (OSError, RuntimeError):
            self._note(has_played=False)

    def _note(self, has_played: bool) -> None:
        self._failures = 0 if has_played else self._failures + 1
        if has_played:
            return
        self._players.rotate(-1)
        self._is_retry_due = self._failures < len(self._players)
        if self._is_retry_due:
            return
        if not self._has_warned:
            self._has_warned = True
            _log.warning(
                "the alarm cannot be played, so the terminal's bell rings instead; "
                "check the speakers, and that one of %s is installed",
                ", ".join(_PLAYERS),
            )
        with suppress(OSError):
            print("\a" * sys.stderr.isatty(), end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        """Falls silent."""
        if self._playing:
            self._playing.kill()
            self._playing.wait()
        if sys.platform == "win32":
            import winsound

            with suppress(RuntimeError):
                winsound.PlaySound(None, 0)  # Windows cannot delete a file that is playing.
        self._folder.cleanup()


def _write_tone(path: Path, tone: _Tone) -> None:
    time_s = np.arange(int(tone.beep_s * _SAMPLE_RATE_HZ)) / _SAMPLE_RATE_HZ
    fade = np.minimum(np.minimum(time_s, tone.beep_s - time_s) / _FADE_S, 1)
    beeps = fade * np.sin(2 * np.pi * np.outer(tone.pitches_hz, time_s))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, _SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes((32767 * tone.loudness * beeps).astype("<i2").tobytes())
