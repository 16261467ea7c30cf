"""What the monitor reads of a result. Rounded as in the CSV, so a table gives the same events."""

import math
from typing import NamedTuple

from livetrack.results import Reason, Result

# A sure eye may read this much wider than the level of both, since no two eyes read quite alike.
_EYE_MISMATCH, _SURE_EYE = 0.2, 0.85


class Observation(NamedTuple):
    """One frame. Directions are yaw + i pitch, in degrees. What is not seen is None."""

    openness: float | None
    confidence: float
    head: complex | None
    gaze: complex | None
    mouth_openness: float | None
    smile: float
    eye_level: float | None  # How far down the image the eyes are, in pixels.
    eye_distance_px: float
    reason: Reason | None


def _lids(result: Result) -> tuple[float | None, float]:
    """One openness for both eyes, each weighed by its confidence, and the surer's confidence."""
    seen = [
        (round(eye.openness, 3), round(eye.confidence, 3))
        for eye in (result.left, result.right)
        if eye and eye.openness is not None
    ]
    if len(seen) < 2:
        return seen[0] if seen else (None, 0.0)
    (narrower, narrower_sure), (wider, wider_sure) = sorted(seen)
    # Cubed, so that an eye as likely wrong as right counts an eighth.
    weight = (wider_sure**3 + 1e-9) / (wider_sure**3 + narrower_sure**3 + 2e-9)
    openness = narrower + (wider - narrower) * weight
    # An eye that is surely open rules, so a wink is no closure.
    if wider_sure >= _SURE_EYE:
        openness = max(openness, wider - _EYE_MISMATCH)
    return openness, max(narrower_sure, wider_sure)


def openness_of(result: Result) -> float | None:
    """One openness for the eyes that can be seen, as the monitor judges it."""
    return _lids(result)[0]


def observe(result: Result) -> Observation:
    """The subject's part of a result."""
    head, gaze, mouth, left, right = (
        result.head,
        result.gaze,
        result.mouth,
        result.left,
        result.right,
    )
    level, distance_px = None, 0.0
    if left and right:
        level = round(left.y, 2)
        distance_px = math.hypot(round(left.x, 2) - round(right.x, 2), level - round(right.y, 2))
    return Observation(
        *_lids(result),
        complex(round(head.yaw_deg, 1), round(head.pitch_deg, 1)) if head else None,
        complex(round(gaze.yaw_deg, 1), round(gaze.pitch_deg, 1)) if gaze else None,
        round(mouth.openness, 3) if mouth else None,
        round(mouth.smile, 3) if mouth else 0.0,
        level,
        distance_px,
        result.reason,
    )
