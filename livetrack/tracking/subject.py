"""Turning looks at one person into their eyes, head and gaze."""

import cmath
import math

from livetrack.config import Config
from livetrack.detection.matcher import Match
from livetrack.detection.reader import EyeReading, Look
from livetrack.engine import Engine, confidence_of, logit_of
from livetrack.figure.gathering import Gatherer
from livetrack.images import Array
from livetrack.results import Eye, EyeState, Gaze, Head, Point, Region, Result
from livetrack.tracking.identity import Likeness
from livetrack.tracking.openness import OpennessScale
from livetrack.tracking.smoothing import Steady

# In eye distances: how far the iris and the middle of the corners lie before the eyeball's
# centre, and how far above that middle the iris rests.
_IRIS_RADIUS, _CORNER_RADIUS, _IRIS_REST = 0.16, 0.11, 0.029
_LEAST_OPENNESS_FOR_GAZE = 0.3
_POINT_NOISE, _FORWARD_NOISE = 0.016, 0.06
_CLEAR_VIEW_DEG = 25.0
_LEARN_WITHIN_DEG = 37.0
_HIDDEN_LOGIT = -3.0
_LONGEST_LESSON_S = 0.2


def _asin_deg(sine: float) -> float:
    return math.degrees(math.asin(min(max(sine, -1.0), 1.0)))


def angles_deg(forward: complex) -> tuple[float, float]:
    """Yaw and pitch of a unit vector that points out of the image, given its x and y."""
    level = math.sqrt(max(1 - forward.imag**2, 1e-6))
    return _asin_deg(forward.real / level), _asin_deg(-forward.imag)


class _EyeWatch:
    def __init__(self, config: Config) -> None:
        self.scale = OpennessScale(config.eyes)
        self.iris, self.middle, self.span = Steady(), Steady(), Steady()


class Subject:
    """All that is learned about one person. A new person gets a new one."""

    def __init__(self, number: int, config: Config, engine: Engine) -> None:
        self.number = number
        self.likeness = Likeness()
        self.figure = Gatherer(config.figure, engine.figure)
        self._config = config
        self._right, self._left = _EyeWatch(config), _EyeWatch(config)
        self._forward = Steady()
        self._visible_logit = logit_of(config.eyes.min_visibility)

    def in_clear_view(self, look: Look) -> bool:
        """Facing the camera, with both eyes visible and open."""
        right, left = look.right, look.left
        return (
            abs(look.face.forward) < math.sin(math.radians(_CLEAR_VIEW_DEG))
            and min(right.visible_logit, left.visible_logit) > self._visible_logit
            and max(right.shut_logit, left.shut_logit) < -2
        )

    def report(
        self, image: Array, match: Match, look: Look, region: Region, time_s: float, step_s: float
    ) -> Result:
        """`step_s` is the time since this person was last seen, and 0 in a still picture."""
        axis = look.guess.left - look.guess.right
        forward = look.face.forward
        if self._config.tracking.smoothing:
            forward = self._forward(forward, _FORWARD_NOISE, step_s)
        yaw_deg, pitch_deg = angles_deg(forward)
        if self.in_clear_view(look):
            self.figure.add(image, look.right, look.left, step_s)
        pair = look.pair
        noise_px = _POINT_NOISE * abs(axis)
        # Turning towards the image's right takes the person's left eye out of sight.
        right = self._eye(
            self._right, look.right, pair.right, -yaw_deg, pitch_deg, noise_px, step_s
        )
        left = self._eye(self._left, look.left, pair.left, yaw_deg, pitch_deg, noise_px, step_s)
        eye_line = complex(
            left.inner.x + left.outer.x - right.inner.x - right.outer.x,
            left.inner.y + left.outer.y - right.inner.y - right.outer.y,
        )
        head = Head(yaw_deg, pitch_deg, math.degrees(cmath.phase(eye_line)))
        gaze = _gaze((right, left), forward, axis)
        confidence = confidence_of(match.logit)
        return Result(time_s, True, None, confidence, self.number, left, right, head, gaze, region)

    def _eye(
        self,
        watch: _EyeWatch,
        reading: EyeReading,
        middle: complex,
        turned_away_deg: float,
        pitch_deg: float,
        noise_px: float,
        step_s: float,
    ) -> Eye:
        limits = self._config.eyes
        openness, state = None, EyeState.UNKNOWN
        if (
            reading.visible_logit > self._visible_logit
            and -limits.max_yaw_deg < turned_away_deg < limits.far_eye_yaw_deg
            and abs(pitch_deg) < limits.max_pitch_deg
        ):
            if abs(turned_away_deg) < _LEARN_WITHIN_DEG and abs(pitch_deg) < _LEARN_WITHIN_DEG:
                watch.scale.learn(reading.gap, reading.shut_logit, min(step_s, _LONGEST_LESSON_S))
            openness, state = watch.scale.read(reading.gap)
        # A hidden eye has no iris to find: it is placed where the face says it must be.
        iris = reading.iris if reading.visible_logit > _HIDDEN_LOGIT else middle
        span = (reading.outer - reading.inner) / 2
        if self._config.tracking.smoothing:
            iris = watch.iris(iris, noise_px, step_s)
            middle = watch.middle(middle, noise_px, step_s)
            span = watch.span(span, noise_px, step_s)
        inner, outer = middle - span, middle + span
        inner_at, outer_at = Point(inner.real, inner.imag), Point(outer.real, outer.imag)
        if openness is None:
            return Eye(iris.real, iris.imag, inner_at, outer_at, None, state)
        classes = self.figure.right if watch is self._right else self.figure.left
        return Eye(iris.real, iris.imag, inner_at, outer_at, openness, state, *classes)


def _gaze(eyes: tuple[Eye, Eye], forward: complex, axis: complex) -> Gaze | None:
    """From where each open eye's iris lies between its corners."""
    total, count = 0j, 0
    for eye in eyes:
        if eye.state is EyeState.OPEN and (eye.openness or 0) > _LEAST_OPENNESS_FOR_GAZE:
            inner, outer = eye.inner, eye.outer
            total += complex(eye.x - (inner.x + outer.x) / 2, eye.y - (inner.y + outer.y) / 2)
            count += 1
    if not count:
        return None
    distance_px = abs(axis)
    foreshortening = math.sqrt(max(1 - forward.real**2, 0.1))
    offset = total / count * foreshortening / distance_px
    offset += 1j * _IRIS_REST * axis / distance_px
    return Gaze(*angles_deg((offset + _CORNER_RADIUS * forward) / _IRIS_RADIUS))
