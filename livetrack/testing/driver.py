"""A scripted driver, for testing alarm logic without pictures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from livetrack.config import Config, EyesConfig
from livetrack.driver.monitor import DriverMonitor
from livetrack.results import (
    Direction,
    Event,
    Eye,
    EyeState,
    Gaze,
    Head,
    Mouth,
    Point,
    Reason,
    Result,
)

# Yaw + i pitch for one degree each way. The driver's left is the image's right.
_TURNS = {Direction.LEFT: 1, Direction.RIGHT: -1, Direction.UP: 1j, Direction.DOWN: -1j}
# An average face in the middle of a 640x480 picture.
_EYE_X_PX, _EYE_Y_PX, _EYE_WIDTH_PX, _MOUTH_PX = (280.0, 360.0), 200.0, 36.0, (320.0, 292.0)
_OPEN_GAP = 0.13

Both = float | tuple[float, float]


@dataclass(frozen=True)
class _Pose:
    openness: tuple[float | None, float | None]
    confidence: tuple[float, float]
    head: complex
    eyes_turn: complex
    mouth: float | None
    smile: float
    subject: int


class Driver:
    """Yields the `Result`s of a script: `Driver().awake(40).shut(4).look("left", 2).yawn()`.

    Each step adds to the script and gives the driver back. `ahead` is the yaw and pitch of the
    road as the camera sees it; every other direction is counted from there.
    """

    def __init__(self, fps: float = 30.0, ahead: tuple[float, float] = (0.0, 0.0)) -> None:
        if not 0 < fps <= 1000:
            raise ValueError(f"fps must be over 0 and at most 1000, not {fps!r}")
        self.duration_s = 0.0
        self._fps, self._ahead = fps, complex(*ahead)
        self._steps: list[tuple[float, _Pose | Reason]] = []
        self._subject = 1

    def hold(
        self,
        seconds: float,
        openness: float | tuple[float | None, float | None] | None = 1.0,
        *,
        confidence: Both = 1.0,
        yaw_deg: float = 0.0,
        pitch_deg: float = 0.0,
        eyes_deg: tuple[float, float] = (0.0, 0.0),
        mouth: float | None = 0.0,
        smile: float = 0.0,
    ) -> Self:
        """Any pose. A pair is (right eye, left eye), and None is a part that is hidden."""
        pose = _Pose(
            openness if isinstance(openness, tuple) else (openness, openness),
            confidence if isinstance(confidence, tuple) else (confidence, confidence),
            self._ahead + complex(yaw_deg, pitch_deg),
            complex(*eyes_deg),
            *(mouth, smile, self._subject),
        )
        return self._add(seconds, pose)

    def awake(self, seconds: float) -> Self:
        """Eyes open, on the road."""
        return self.hold(seconds)

    def shut(self, seconds: float) -> Self:
        """Eyes shut, head upright."""
        return self.hold(seconds, 0.0)

    def blink(self) -> Self:
        """Shut for 0.2 s, then open for as long."""
        return self.shut(0.2).awake(0.2)

    def look(
        self, direction: str, seconds: float = 1.0, degrees: float = 40.0, eyes_only: bool = False
    ) -> Self:
        """To the driver's own `left` or `right`, or `up` or `down`."""
        if direction not in _TURNS:
            raise ValueError(f"look left, right, up or down, not {direction!r}")
        turn = degrees * complex(_TURNS[Direction(direction)])
        if eyes_only:
            return self.hold(seconds, eyes_deg=(turn.real, turn.imag))
        return self.hold(seconds, yaw_deg=turn.real, pitch_deg=turn.imag)

    def yawn(self, seconds: float = 4.0) -> Self:
        """Mouth wide and eyes shut, then half a second awake."""
        return self.hold(seconds, 0.0, mouth=0.9).awake(0.5)

    def laugh(self, seconds: float = 2.0) -> Self:
        """Eyes shut with laughter, then half a second awake."""
        return self.hold(seconds, 0.0, mouth=0.35, smile=1.0).awake(0.5)

    def nod(self, seconds: float = 1.5) -> Self:
        """The head drops 25 degrees with shut eyes, then half a second awake."""
        return self.hold(seconds, 0.0, pitch_deg=-25).awake(0.5)

    def cover_eyes(self, seconds: float) -> Self:
        """The face is seen, but not the eyes, as behind sunglasses."""
        return self.hold(seconds, None)

    def leave(self, seconds: float, reason: str = Reason.NO_FACE) -> Self:
        """No face is found. `reason` may also be `too_dark`, `no_signal` and so on."""
        return self._add(seconds, Reason(reason))

    def swap(self) -> Self:
        """Another person takes the seat."""
        self._subject += 1
        return self

    def _add(self, seconds: float, doing: _Pose | Reason) -> Self:
        if not 0 <= seconds < float("inf"):
            raise ValueError(f"a step lasts 0 seconds or more, not {seconds!r}")
        self.duration_s += seconds
        self._steps.append((self.duration_s, doing))
        return self

    def __iter__(self) -> Iterator[Result]:
        return self.at(index / self._fps for index in range(round(self.duration_s * self._fps) + 1))

    def at(self, times_s: Iterable[float]) -> Iterator[Result]:
        """The results at the given rising times, such as those of a camera that drops frames."""
        results = ((end_s, _result(doing)) for end_s, doing in self._steps)
        end_s, result = next(results, (0.0, None))
        for time_s in times_s:
            while result and time_s >= end_s - 1e-9:
                end_s, result = next(results, (0.0, None))
            if result is None:
                return
            yield replace(result, time_s=time_s)

    def events(self, config: Config | None = None) -> list[Event]:
        """What a new `DriverMonitor` makes of the whole script."""
        monitor = DriverMonitor(config)
        return [event for result in self for event in monitor.update(result)] + monitor.finish()


def _result(pose: _Pose | Reason) -> Result:
    if isinstance(pose, Reason):
        return Result(0.0, False, pose)
    right, left = map(_eye, _EYE_X_PX, (1, -1), pose.openness, pose.confidence)
    sight = pose.head + pose.eyes_turn
    gaze = Gaze(sight.real, sight.imag) if EyeState.OPEN in (right.state, left.state) else None
    mouth = None if pose.mouth is None else Mouth(*_MOUTH_PX, pose.mouth, pose.smile)
    head = Head(pose.head.real, pose.head.imag, 0.0)
    return Result(0.0, True, None, 1.0, pose.subject, left, right, head, gaze, None, mouth)


def _eye(x: float, inwards: int, openness: float | None, confidence: float) -> Eye:
    inner, outer = (Point(x + side * _EYE_WIDTH_PX / 2, _EYE_Y_PX) for side in (inwards, -inwards))
    if openness is None:
        return Eye(x, _EYE_Y_PX, inner, outer, None, EyeState.UNKNOWN, confidence=0.0)
    state = EyeState.CLOSED if openness <= EyesConfig.closed_below else EyeState.OPEN
    gap = openness * _OPEN_GAP
    return Eye(x, _EYE_Y_PX, inner, outer, openness, state, gap=gap, confidence=confidence)
