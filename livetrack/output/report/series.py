"""Every frame's values for the timeline, packed small."""

import base64
import zlib
from array import array
from collections.abc import Sequence

import numpy as np

from livetrack.config import DriverConfig
from livetrack.driver.observation import openness_of
from livetrack.driver.timing import LONGEST_STEP_S
from livetrack.images import Array
from livetrack.results import DriverState, Event, EventType, Level, Reason, Result, Sign

# Each series is stored as whole numbers, this many to its unit. Finer steps would only store noise.
_MEASURED = {
    **dict.fromkeys(("openness", "mouth", "smile"), 100),
    **dict.fromkeys(("head_yaw", "head_pitch", "gaze_yaw", "gaze_pitch"), 1),
    "perclos": 1000,
    **dict.fromkeys(("level", "signs", "blind"), 1),
}
_OFF_ROAD = {"look_s": 10, "off_road_s": 10}
_UNKNOWN, _MOST = -32768, 32767
_LEVELS, _SIGNS = list(Level), list(Sign)
_BLIND = [None, "eyes_hidden", *Reason]
_NAN = float("nan")
# Frames wait as floats, and are packed this many at a time.
_FRAMES_PER_BLOCK = 4096
# Ahead drifts by far less in a frame, so a larger step is a new ahead.
_NEW_AHEAD_DEG = 3.0


def _whole(values: Array, scales: dict[str, int]) -> Array:
    scaled = np.clip(np.rint(values * list(scales.values())), -_MOST, _MOST)
    return np.asarray(np.nan_to_num(scaled, nan=_UNKNOWN), "<i2")


class Series:
    """Takes 30 bytes a frame, so that an alarm in the tenth hour can be seen frame by frame."""

    def __init__(self) -> None:
        self._times_s, self._waiting = array("d"), array("d")
        self._blocks: list[Array] = []
        self._subject: int | None = None
        self._ahead, self._restarts_s = 0j, array("d")

    def add(self, result: Result, state: DriverState) -> None:
        """Takes in a frame. A long gap before it is drawn as a blind spell."""
        if self._times_s and result.time_s - self._times_s[-1] > LONGEST_STEP_S:
            self._add(Result(self._times_s[-1] + 0.001, False, Reason.NO_SIGNAL), DriverState())
        self._add(result, state)
        # The monitor forgets the time off the road with a new person, and with a new ahead.
        ahead = complex(state.ahead.yaw_deg, state.ahead.pitch_deg)
        subject = result.subject if result.found else self._subject
        if subject != self._subject or abs(ahead - self._ahead) > _NEW_AHEAD_DEG:
            self._restarts_s.append(result.time_s)
        self._subject, self._ahead = subject, ahead

    def _add(self, result: Result, state: DriverState) -> None:
        head, gaze, mouth, ahead = result.head, result.gaze, result.mouth, state.ahead
        openness = openness_of(result)
        self._times_s.append(result.time_s)
        self._waiting.extend((
            _NAN if openness is None else openness,
            mouth.openness if mouth else _NAN,
            mouth.smile if mouth else _NAN,
            head.yaw_deg - ahead.yaw_deg if head else _NAN,
            head.pitch_deg - ahead.pitch_deg if head else _NAN,
            gaze.yaw_deg - ahead.yaw_deg if gaze else _NAN,
            gaze.pitch_deg - ahead.pitch_deg if gaze else _NAN,
            _NAN if state.perclos is None else state.perclos,
            _LEVELS.index(state.level),
            sum(1 << _SIGNS.index(sign) for sign in state.signs),
            _BLIND.index(result.reason or "eyes_hidden") if openness is None else 0,
        ))  # fmt: skip
        if len(self._times_s) % _FRAMES_PER_BLOCK == 0:
            self._close_block()

    def _close_block(self) -> None:
        self._blocks.append(_whole(np.reshape(self._waiting, (-1, len(_MEASURED))), _MEASURED))
        self._waiting = array("d")

    def packed(self, events: Sequence[Event], config: DriverConfig) -> dict[str, object]:
        """For timeline.js. `frames` is the steps in milliseconds, then each series, deflated."""
        self._close_block()
        times_s = np.frombuffer(self._times_s)
        off_road = _time_off_the_road(times_s, events, self._restarts_s, config.glances_window_s)
        steps_ms = np.diff(np.rint(times_s * 1000), prepend=0).astype("<f8")
        series = np.hstack((np.concatenate(self._blocks), _whole(off_road, _OFF_ROAD)))
        frames = zlib.compress(steps_ms.tobytes() + series.T.tobytes(), 4)
        return {
            "count": len(times_s),
            "scales": _MEASURED | _OFF_ROAD,
            "unknown": _UNKNOWN,
            "names": {"level": _LEVELS, "signs": _SIGNS, "blind": _BLIND},
            "frames": base64.b64encode(frames).decode(),
        }


def _time_off_the_road(
    times_s: Array, events: Sequence[Event], restarts_s: Sequence[float], window_s: float
) -> Array:
    """For each frame, how long its look away has lasted, and the time away within the window."""
    look_s, cleared_s = np.zeros_like(times_s), [-np.inf, *restarts_s]
    for event in events:
        end_s = event.end_s or 0.0
        if event.type in (EventType.GLANCE, EventType.DISTRACTION):
            frames = slice(*np.searchsorted(times_s, (event.start_s, end_s), "right"))
            look_s[frames] = times_s[frames] - event.start_s
        elif event.type is EventType.FREQUENT_GLANCES:
            cleared_s.append(end_s)
    cleared_s.sort()
    last_cleared_s = np.take(cleared_s, np.searchsorted(cleared_s, times_s, "right") - 1)
    summed_from_s = np.maximum(times_s - window_s, last_cleared_s)
    total_s = np.cumsum(np.diff(times_s, prepend=times_s[:1]) * (look_s > 0))
    return np.column_stack((look_s, total_s - np.interp(summed_from_s, times_s, total_s)))
