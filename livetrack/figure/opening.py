"""The opening between the lids, and bending a picture of one eye to the opening of another."""

from typing import NamedTuple

import numpy as np

from livetrack.figure.slits import EYE_WIDTH_PX, LASHES_PX, PATCH, STRIP_X
from livetrack.images import Array, resample

_POWERS = np.arange(4)
_STRIPS_AT = (STRIP_X - PATCH.anchor.real) / EYE_WIDTH_PX
# The arc is held by each strip's peak, less by its slope, and less again by the two corners.
_SLOPE_WEIGHT, _CORNER_WEIGHT = 0.1, 0.12
_ARC_FIT = np.linalg.pinv(
    np.vstack(
        (
            _STRIPS_AT[:, None] ** _POWERS,
            _SLOPE_WEIGHT * _POWERS * _STRIPS_AT[:, None] ** np.maximum(_POWERS - 1, 0),
            _CORNER_WEIGHT * np.array([[-0.54], [0.52]]) ** _POWERS,
        )
    )
)


def ramp(values: Array, start: float, end: float) -> Array:
    """0 at `start` and 1 at `end`, and level beyond them."""
    return np.asarray(np.clip((values - start) / (end - start), 0, 1))


class Opening(NamedTuple):
    """An eye's lids, as its parameters give them."""

    peaks: Array
    orientations_deg: Array
    lower_lid_depth: float

    def lash_line(self, x: Array) -> Array:
        """The row of the arc that best passes through each strip's peak at its orientation."""
        slopes = -_SLOPE_WEIGHT * np.tan(np.radians(self.orientations_deg))
        at_corners = [_CORNER_WEIGHT * LASHES_PX / EYE_WIDTH_PX] * 2
        arc = _ARC_FIT @ np.concatenate((self.peaks, slopes, at_corners))
        along = np.clip((x - PATCH.anchor.real) / EYE_WIDTH_PX, -0.56, 0.52)
        return np.asarray(PATCH.anchor.imag - np.polyval(arc[::-1], along) * EYE_WIDTH_PX)

    def lower_line(self, x: Array) -> Array:
        """The row of the lower lid's margin."""
        arch = np.maximum(1 - ((x - PATCH.anchor.real) / (0.55 * EYE_WIDTH_PX)) ** 2, 0)
        return np.asarray(PATCH.anchor.imag + self.lower_lid_depth * EYE_WIDTH_PX * arch)


def bent(patch: Array, opening: Opening, wanted: Opening, x: Array, y: Array) -> Array:
    """A patch that shows `opening`, sampled at x and y as if it showed the `wanted` one."""
    top, bottom = wanted.lash_line(x), wanted.lower_line(x)
    top_shift, bottom_shift = opening.lash_line(x) - top, opening.lower_line(x) - bottom
    # The lashes keep their thickness; only the eyeball under them is stretched.
    start = top + 2 * LASHES_PX
    down = np.clip((y - start) / np.maximum(bottom - start, 4), 0, 1)
    beside = ramp(abs(x - PATCH.anchor.real) / EYE_WIDTH_PX, 0.75, 0.5)
    return resample(patch, x, y + beside * (top_shift + down * (bottom_shift - top_shift)))
