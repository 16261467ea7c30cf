"""An eye drawn from its parameters alone: the average eye, under a lid and a corner of its own."""

import cv2
import numpy as np

from livetrack.figure import slits
from livetrack.figure.classes import CORNERS, EYELIDS, FigureModel
from livetrack.figure.description import Parameters
from livetrack.images import Array, resample
from livetrack.results import Eyelid

ZOOM = 4
# Like any sketch it exaggerates: an eye's own scores are drawn towards those of its class.
_OWN_SHARE = 0.2
# Averaging blurs a crease away, so it is inked in: this far above the lashes, in patch pixels.
_CREASE_HEIGHT_PX = {Eyelid.NARROW: 2.8, Eyelid.CLEAR: 7.0}
_CONTRAST, _PAPER = 62, 165
_y, _x = (
    np.indices((slits.PATCH.height_px * ZOOM, slits.PATCH.width_px * ZOOM)) + 0.5
) / ZOOM - 0.5


def lash_line(peaks: Array, orientations_deg: Array, x: Array) -> Array:
    """The arc that best passes through each strip's peak at that strip's orientation."""
    at = (slits.STRIP_X - slits.PATCH.anchor.real) / slits.EYE_WIDTH_PX
    powers = np.arange(4)
    heights = at[:, None] ** powers
    slopes = powers * at[:, None] ** np.maximum(powers - 1, 0)
    wanted = np.concatenate((peaks, -0.1 * np.tan(np.radians(orientations_deg))))
    arc = np.linalg.lstsq(np.vstack((heights, 0.1 * slopes)), wanted)[0]
    along = np.clip((x - slits.PATCH.anchor.real) / slits.EYE_WIDTH_PX, -0.56, 0.52)
    return np.asarray(slits.PATCH.anchor.imag - np.polyval(arc[::-1], along) * slits.EYE_WIDTH_PX)


def _ramp(values: Array, start: float, end: float) -> Array:
    return np.asarray(np.clip((values - start) / (end - start), 0, 1))


def sketch(parameters: Parameters, model: FigureModel) -> Array:
    """A grey picture of a right eye, `ZOOM` times the size of the slits' patch."""
    arrays = model.arrays
    base = arrays["average_eye"]
    if parameters.corner in CORNERS:
        near_corner = _ramp(abs(_x + 1j * _y - slits.INNER_CORNER), 16, 10)[::ZOOM, ::ZOOM]
        base = (
            base
            + (arrays["corner_averages"][CORNERS.index(parameters.corner)] - base) * near_corner
        )
    # The average eye is bent so that its lashes meet this eye's.
    line = lash_line(np.array(parameters.peaks), np.array(parameters.orientations_deg), _x)
    usual_line = lash_line(arrays["average_peaks"], arrays["average_orientations_deg"], _x)
    bend = np.clip(usual_line - line, -4, 4) * _ramp(
        _x, slits.INNER_CORNER.real, slits.INNER_CORNER.real - 14
    )
    line = usual_line - bend
    picture = resample(base, _x, _y + bend * _ramp(_y - line, 13, 3))

    scores = np.array(parameters.eyelid_scores)
    if parameters.eyelid in EYELIDS:
        typical = model.lid.class_scores[EYELIDS.index(parameters.eyelid)]
        scores = typical + _OWN_SHARE * (scores - typical)
    edges = (model.lid.mean + (scores * model.lid.spreads) @ model.lid.components).reshape(
        slits.STRIPS, -1
    )
    # Summing the edges undoes the Sobel operator, which doubles a slope.
    tones = (np.cumsum(edges, axis=1) - edges / 2) / 2
    strip = (_x - slits.STRIP_X[0]) / slits.STRIP_WIDTH_PX
    lid = resample(tones - tones[:, :1], _y - line - slits.PROFILE_OFFSETS_PX[0], strip)
    lid += resample(base, _x, usual_line + slits.PROFILE_OFFSETS_PX[0])
    on_lid = (
        _ramp(_y - line, 3, 1)
        * _ramp(_y - line, -20, -16)
        * _ramp(strip, -1.2, -0.2)
        * _ramp(strip, 4.5, 3.7)
    )
    picture += (lid - picture) * on_lid
    if parameters.eyelid in _CREASE_HEIGHT_PX:
        along = _ramp(strip, -1.0, 0.0) * _ramp(strip, 4.4, 3.6)
        crease = np.exp(-(((line - _y - _CREASE_HEIGHT_PX[parameters.eyelid]) / 0.7) ** 2))
        picture -= 0.7 * along * crease
    picture += 1.2 * (picture - cv2.GaussianBlur(picture, (0, 0), 2.0 * ZOOM))
    return np.asarray(np.clip(_PAPER + _CONTRAST * picture, 0, 255), np.uint8)
