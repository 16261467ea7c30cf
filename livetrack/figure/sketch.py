"""An eye drawn from its parameters alone: the average eye, under a lid and a corner of its own."""

import cv2
import numpy as np

from livetrack.figure import slits
from livetrack.figure.classes import CORNERS, EYELIDS, FigureModel
from livetrack.figure.description import CREASE_RANGES_PX, Parameters
from livetrack.figure.opening import Opening, bent, ramp
from livetrack.images import Array, resample

ZOOM = 4
# Like any sketch it exaggerates: an eye's own scores are drawn towards those of its class.
_OWN_SHARE = 0.35
# The scores shade the lid by at most a tenth of the skin's tone. Anything darker there is a brow,
# a rim or hair, and would be drawn as a blot.
_MOST_SHADE = 0.4
# In eye widths: no lash line lies further than this from the average one.
_MOST_BEND = 0.13
# For format-1 models, which hold no lower lid.
_USUAL_LOWER_LID_DEPTH = 0.11
_CONTRAST, _PAPER = 62, 175
_y, _x = (
    (axis + 0.5) / ZOOM - 0.5
    for axis in np.ogrid[: slits.PATCH.height_px * ZOOM, : slits.PATCH.width_px * ZOOM]
)
_STRIP = (_x - slits.STRIP_X[0]) / slits.STRIP_WIDTH_PX


def _openings(parameters: Parameters, model: FigureModel) -> tuple[Opening, Opening]:
    """The average eye's, and this eye's."""
    arrays = model.arrays
    depth = float(arrays.get("average_lower_lid_depth", _USUAL_LOWER_LID_DEPTH))
    usual = Opening(arrays["average_peaks"], arrays["average_orientations_deg"], depth)
    rises = np.clip(parameters.peaks - usual.peaks, -_MOST_BEND, _MOST_BEND)
    own_depth = depth if parameters.lower_lid_depth is None else parameters.lower_lid_depth
    return usual, Opening(usual.peaks + rises, np.array(parameters.orientations_deg), own_depth)


def _base(parameters: Parameters, model: FigureModel) -> Array:
    """The average eye, with the average corner of this class."""
    base = model.arrays["average_eye"].astype(np.float32)
    if parameters.corner in CORNERS:
        near_corner = ramp(abs(_x + 1j * _y - slits.INNER_CORNER), 16, 10)[::ZOOM, ::ZOOM]
        corner = model.arrays["corner_averages"][CORNERS.index(parameters.corner)]
        base += (corner - base) * near_corner
    return base


def _lid_shades(parameters: Parameters, model: FigureModel) -> Array:
    """By (strip, offset): how the lid that the scores describe differs from the average one."""
    scores = np.array(parameters.eyelid_scores)
    typical = np.zeros_like(scores)
    if parameters.eyelid in EYELIDS:
        typical = model.lid.class_scores[EYELIDS.index(parameters.eyelid)]
    scores = typical + _OWN_SHARE * (scores - typical)
    edges = ((scores * model.lid.spreads) @ model.lid.components).reshape(slits.STRIPS, -1)
    # Summing the edges undoes the Sobel operator, which doubles a slope.
    shades = (np.cumsum(edges, axis=1) - edges / 2) / 2
    shades -= shades.mean(axis=1, keepdims=True)
    return np.asarray(np.clip(shades, -_MOST_SHADE, _MOST_SHADE), np.float32)


def _crease(parameters: Parameters, above_lashes_px: Array) -> Array:
    """Averaging blurs a crease away, so it is inked in, closer to the lashes at the nose."""
    limits_px = CREASE_RANGES_PX[parameters.eyelid]
    height = parameters.crease_height
    height_px = np.clip(height * slits.EYE_WIDTH_PX, *limits_px) if height else np.mean(limits_px)
    taper = 1 - 0.3 * ramp(_STRIP, 2, 4.5) ** 2
    line = np.exp(-(((above_lashes_px - height_px * taper) / 0.65) ** 2))
    return np.asarray(0.6 * line * ramp(_STRIP, -1.0, 0.0) * ramp(_STRIP, 4.4, 3.6))


def sketch(parameters: Parameters, model: FigureModel) -> Array:
    """A grey picture of a right eye, `ZOOM` times the size of the slits' patch."""
    usual, own = _openings(parameters, model)
    picture = bent(_base(parameters, model), usual, own, _x, _y)
    above_px = own.lash_line(_x) - _y
    on_lid = ramp(above_px, -3, -1) * ramp(above_px, 19, 14)
    on_lid *= ramp(_STRIP, -1.2, -0.2) * ramp(_STRIP, 4.5, 3.7)
    offsets = -above_px - slits.PROFILE_OFFSETS_PX[0]
    picture += on_lid * resample(_lid_shades(parameters, model), offsets, _STRIP)
    if parameters.eyelid in CREASE_RANGES_PX:
        picture -= _crease(parameters, above_px)
    lower_lashes = np.exp(-((own.lower_line(_x) + 0.5 - _y) ** 2))
    picture -= 0.15 * lower_lashes * ramp(_STRIP, -0.6, 0.4) * ramp(_STRIP, 4.6, 3.6)
    picture += 1.2 * (picture - cv2.GaussianBlur(picture, (0, 0), 2.0 * ZOOM))
    return np.asarray(np.clip(_PAPER + _CONTRAST * picture, 0, 255), np.uint8)
