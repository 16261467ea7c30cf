"""What each network should say of a patch, by output. What is absent is not taught."""

import math

from livetrack.detection.patches import Axes
from livetrack.training.portraits import EyeShape, MouthShape
from livetrack.training.scenes import Scene

Target = dict[str, float]

NO_FACE: Target = {"face_logit": 0}
AWAKE: Target = {"shut_logit": 0}
HIDDEN: Target = {"visible_logit": 0}
# Lid gaps in eye distances. The tracker's own limit, for an average eye, lies half way.
_SHUT_GAP, _OPEN_GAP = 0.022, 0.042
# A shut eye's lashes stop short of the inner corner, so people put its centre a little outwards.
_LASH_LINE_SHIFT, _IRIS_SHOWS_FROM_GAP = 0.018, 0.06
# How far a guess may be off, in eye distances, and be taught as the thing; and as something else.
_ON_FACE, _OFF_FACE = 0.3, 0.5
_ON_EYE, _OFF_EYE = 0.16, 0.26


def points(**named: complex) -> Target:
    """Each point as `NAME_x` and `NAME_y`."""
    target = {}
    for name, point in named.items():
        target[f"{name}_x"], target[f"{name}_y"] = point.real, point.imag
    return target


def face_target(scene: Scene | None, guess: Axes) -> Target:
    """A scene of None holds no upright face."""
    error = scene.location.axes().error(guess) if scene else math.inf
    if scene is None or error > _OFF_FACE:
        return NO_FACE
    if not scene.legible:
        return {}
    truth = scene.location
    target = points(
        middle=guess.from_image(truth.middle),
        axis=truth.axis / guess.axis,
        eye_line=(truth.left - truth.right) / guess.axis,
    )
    if error < _ON_FACE:
        target |= points(forward=scene.forward * abs(guess.axis) / guess.axis)
        # With its eyes hidden, a turned face looks too much like anything else.
        if abs(scene.forward) < 0.6 or any(eye.visible is not False for eye in scene.eyes):
            target["face_logit"] = 1
    return target


def eye_target(eye: EyeShape, place: Axes) -> Target:
    """For the patch cut at `place`, which is mirrored for a left eye."""
    error = abs(place.from_image(eye.middle))
    if eye.visible is False or error > _OFF_EYE:
        return HIDDEN
    if not eye.exact:
        return AWAKE if eye.gap > _OPEN_GAP else {}
    outer, inner, iris = (place.from_image(point) for point in (*eye.upper, eye.iris))
    target = points(inner=inner, outer=outer)
    if eye.visible and error < _ON_EYE:
        target["visible_logit"] = 1
    if not math.isnan(eye.gap):
        iris -= _LASH_LINE_SHIFT * max(1 - eye.gap / _IRIS_SHOWS_FROM_GAP, 0)
        shut = min(max((_OPEN_GAP - eye.gap) / (_OPEN_GAP - _SHUT_GAP), 0), 1)
        target |= {"gap": eye.gap, "shut_logit": shut} | points(iris=iris)
    return target


def mouth_target(mouth: MouthShape, place: Axes) -> Target:
    """Nothing is taught of a mouth that is arguably hidden."""
    if not mouth.visible:
        return {} if mouth.visible is None else HIDDEN
    shape = {"visible_logit": 1, "openness": mouth.openness, "smile": mouth.smile}
    return shape | points(middle=place.from_image(mouth.middle))
