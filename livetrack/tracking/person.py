"""Turning the matches of one person into their eyes, head, mouth and gaze."""

import cmath
import math

from livetrack.config import Config
from livetrack.detection.matcher import Match
from livetrack.detection.networks import EyeReading
from livetrack.engine import Engine
from livetrack.figure.gathering import Gatherer
from livetrack.images import Array
from livetrack.network import logit_of, probability_of
from livetrack.results import (
    Corner,
    Eye,
    Eyelid,
    EyeState,
    Gaze,
    Head,
    Mouth,
    Point,
    Region,
    Result,
)
from livetrack.tracking.gaze import GazeFilter, angles_deg
from livetrack.tracking.identity import Gallery
from livetrack.tracking.openness import OpennessScale, confidence_of
from livetrack.tracking.smoothing import AdaptiveLowPass

# About three times the noise of a point (in eye distances) and of the head's direction (a sine).
_POINT_NOISE, _FORWARD_NOISE = 0.016, 0.06
# Sines of the turns within which the eye figure and the signature were fitted.
_FIGURE_WITHIN, _SIGNATURE_WITHIN = 0.42, 0.6
_SURELY_OPEN_LOGIT, _HIDDEN_LOGIT = -2.0, -3.0
# Further round, the gap is too foreshortened to teach a personal scale.
_LEARN_WITHIN_DEG = 40.0
# One frame after a long gap should not outweigh all that was learned.
_LONGEST_LESSON_S = 0.2
# A cover looks far more like a lid than like an open eye, so `closed` needs this many more log odds
# of being in sight; and this many again at the furthest turn.
_LID_LOGIT, _TURNED_LID_LOGIT = 1.5, 3.5
_LEAST_OPENNESS_FOR_GAZE = 0.3
# A yawn takes seconds, so a mouth is read this often while it is under this openness, and then
# often enough to see it shut between syllables.
_SHUT_MOUTH_INTERVAL_S, _SHUT_MOUTH_BELOW, _OPEN_MOUTH_INTERVAL_S = 0.29, 0.25, 0.09
# Towards profile, half of it is out of sight.
_MOUTH_WITHIN_DEG = 65.0


class _EyeHistory:
    def __init__(self, config: Config) -> None:
        self.scale = OpennessScale(config.eyes)
        self.iris, self.middle, self.span = AdaptiveLowPass(), AdaptiveLowPass(), AdaptiveLowPass()


class Person:
    """All that is learned about one person: their number, signatures, scales and eye figure."""

    def __init__(self, config: Config, engine: Engine) -> None:
        self.number = 0  # Given when first reported, so that the driver is 1.
        self.seen_s = -math.inf
        self.gallery = Gallery()
        self._config, self._mouth_network = config, engine.mouth
        self._figure = Gatherer(config.figure, engine.figure)
        self._right, self._left = _EyeHistory(config), _EyeHistory(config)
        self._forward, self._gaze = AdaptiveLowPass(), GazeFilter(config.tracking.smoothing)
        self._visible_logit = logit_of(config.eyes.min_visibility)
        self._mouth: tuple[complex, float, float] | None = None
        self._mouth_age_s = math.inf

    def shows_face(self, match: Match, within: float = _SIGNATURE_WITHIN) -> bool:
        """Whether the head is near enough to frontal, with both eyes in sight."""
        least_logit = min(match.right.visible_logit, match.left.visible_logit)
        return abs(match.forward) < within and least_logit > self._visible_logit

    def report(
        self, image: Array, match: Match, region: Region, time_s: float, step_s: float
    ) -> Result:
        """`step_s` is the time since this person was last seen, and 0 in a still picture."""
        _, location, forward, right_reading, left_reading, _, _ = match
        size_px = abs(location.axis)
        if self._config.tracking.smoothing:
            forward = self._forward(forward, _FORWARD_NOISE, step_s)
        yaw_deg, pitch_deg = angles_deg(forward)
        figure = self._figure
        are_open = max(right_reading.shut_logit, left_reading.shut_logit) < _SURELY_OPEN_LOGIT
        if are_open and self.shows_face(match, _FIGURE_WITHIN):
            figure.add(image, right_reading, left_reading, step_s)
        view = pitch_deg, _POINT_NOISE * size_px, step_s
        # Turning towards the image's right takes the person's left eye out of sight.
        right = self._eye(self._right, right_reading, location.right, figure.right, -yaw_deg, *view)
        left = self._eye(self._left, left_reading, location.left, figure.left, yaw_deg, *view)
        return Result(
            time_s,
            True,
            None,
            probability_of(match.logit),
            self.number,
            left,
            right,
            Head(yaw_deg, pitch_deg, math.degrees(cmath.phase(location.axis))),
            self._gaze_of(right, left, match, forward, step_s),
            region,
            self._mouth_of(image, match, yaw_deg, step_s),
        )

    def _eye(
        self,
        history: _EyeHistory,
        reading: EyeReading,
        middle: complex,
        classes: tuple[Eyelid, Corner, float, float],
        turned_away_deg: float,
        pitch_deg: float,
        noise_px: float,
        step_s: float,
    ) -> Eye:
        visible_logit, shut_logit, gap, iris, inner, outer = reading
        # A hidden eye has no iris to find: it is placed where the face says it must be.
        iris, span = iris if visible_logit > _HIDDEN_LOGIT else middle, (outer - inner) / 2
        if self._config.tracking.smoothing:
            iris = history.iris(iris, noise_px, step_s)
            middle = history.middle(middle, noise_px, step_s)
            span = history.span(span, noise_px, step_s)
        inner, outer = middle - span, middle + span
        points = iris.real, iris.imag, Point(inner.real, inner.imag), Point(outer.real, outer.imag)
        limits = self._config.eyes
        if not (
            visible_logit > self._visible_logit
            and -limits.max_yaw_deg < turned_away_deg < limits.far_eye_yaw_deg
            and abs(pitch_deg) < limits.max_pitch_deg
        ):
            return Eye(*points, None, EyeState.UNKNOWN, confidence=0.0)
        gap = history.scale.resolve(gap, shut_logit)
        if abs(turned_away_deg) < _LEARN_WITHIN_DEG:
            history.scale.learn(gap, shut_logit, min(step_s, _LONGEST_LESSON_S))
        openness, state = history.scale.read(gap)
        if state is EyeState.CLOSED and not self._is_lid(visible_logit, abs(turned_away_deg)):
            return Eye(*points, None, EyeState.UNKNOWN, confidence=0.0)
        confidence = confidence_of(reading, openness, state, pitch_deg)
        return Eye(*points, openness, state, *classes, max(gap, 0.0), confidence)

    def _is_lid(self, visible_logit: float, turn_deg: float) -> bool:
        """Whether what reads as shut is surely a lid, and no cover or the white of a turned eye."""
        share = turn_deg / self._config.eyes.max_closed_yaw_deg
        return (
            share < 1
            and visible_logit > self._visible_logit + _LID_LOGIT + _TURNED_LID_LOGIT * share**2
        )

    def _gaze_of(
        self, right: Eye, left: Eye, match: Match, forward: complex, step_s: float
    ) -> Gaze | None:
        """From the raw points: the steadied ones lag behind a lid that has just opened."""
        offset, gap, usual_gap, count = 0j, 0.0, 0.0, 0
        for eye, reading, history in (
            (right, match.right, self._right),
            (left, match.left, self._left),
        ):
            if eye.state is EyeState.OPEN and (eye.openness or 0) > _LEAST_OPENNESS_FOR_GAZE:
                offset += reading.iris - (reading.inner + reading.outer) / 2
                gap, usual_gap = gap + reading.gap, usual_gap + history.scale.open_gap
                count += 1
        if not count:
            self._gaze.shut()
            return None
        axis = match.location.axis
        iris, roll = offset / count / axis, axis / abs(axis)
        return self._gaze.update(iris, gap / count, usual_gap / count, forward, roll, step_s)

    def _mouth_of(self, image: Array, match: Match, yaw_deg: float, step_s: float) -> Mouth | None:
        axes = match.location.axes()
        self._mouth_age_s += step_s
        is_open = self._mouth is not None and self._mouth[1] > _SHUT_MOUTH_BELOW
        if self._mouth_age_s >= (_OPEN_MOUTH_INTERVAL_S if is_open else _SHUT_MOUTH_INTERVAL_S):
            self._mouth_age_s, self._mouth = 0.0, None
            if abs(yaw_deg) < _MOUTH_WITHIN_DEG:
                visible_logit, middle, *shape = self._mouth_network.read(
                    image, match.location, match.forward
                )
                height, width = image.shape[:2]
                if visible_logit > 0 and 0 <= middle.real < width and 0 <= middle.imag < height:
                    openness, smile = max(shape[0], 0.0), min(max(shape[1], 0.0), 1.0)
                    self._mouth = axes.from_image(middle), openness, smile
        if self._mouth is None:
            return None
        # Between readings, the mouth moves with the face.
        middle = axes.to_image(self._mouth[0])
        return Mouth(middle.real, middle.imag, self._mouth[1], self._mouth[2])
