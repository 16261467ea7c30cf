"""Slit projections of the upper eyelid and the inner corner.

Every eye is first resampled to one width, with its corners level and the inner one on the right.
"""

from typing import NamedTuple

import cv2
import numpy as np

from livetrack.detection.patches import Axes, Patch
from livetrack.images import Array

EYE_WIDTH_PX = 50
PATCH = Patch(80, 60, EYE_WIDTH_PX, 37.5 + 38j)
INNER_CORNER = PATCH.anchor + EYE_WIDTH_PX / 2

# How many principal components of the projections describe each part.
LID_COMPONENTS, CORNER_COMPONENTS = 8, 3

STRIPS = 5
STRIP_WIDTH_PX = EYE_WIDTH_PX // STRIPS
STRIP_X = PATCH.anchor.real + (np.arange(STRIPS) - STRIPS // 2) * STRIP_WIDTH_PX
# A lid arches, so each strip tries orientations around the usual one there. Positive is clockwise.
ORIENTATIONS_DEG = np.array([-27, -13, 1, 15, 31])[:, None] + np.arange(-16, 17, 4)
# Rows above and below the lash line that a profile keeps.
PROFILE_OFFSETS_PX = np.arange(-19, 7)
_USUAL_PEAK_Y = PATCH.anchor.imag - np.array([6.0, 10.0, 11.5, 10.5, 6.0])
_ROWS = np.arange(PATCH.height_px)
# How far the lashes are looked for: from where they usually lie, and from a known lid margin.
# The first reaches the brow, a deep crease and the iris, and sometimes takes them for lashes.
_BLIND_REACH_PX, _LED_REACH_PX = 9.0, 3.0
# The step from skin to lashes lies this far over the lid's margin.
LASHES_PX = 1.5

_SLIT_REACH_PX = 5
_FIRST_COLUMN = round(STRIP_X[0] - (STRIP_WIDTH_PX - 1) / 2)

_RAYS = INNER_CORNER + np.outer(np.exp(2j * np.pi * np.arange(24) / 24), np.arange(12) * 1.15 + 1)


def _slit_kernels() -> Array:
    """For each strip, a row for each orientation that averages a window along that slit."""
    along = np.arange(STRIP_WIDTH_PX) - (STRIP_WIDTH_PX - 1) / 2
    rise = np.tan(np.radians(ORIENTATIONS_DEG))[:, :, None, None] * along[:, None]
    weights = np.maximum(1 - abs(np.arange(-_SLIT_REACH_PX, _SLIT_REACH_PX + 1) - rise), 0)
    return np.asarray(weights.reshape(*ORIENTATIONS_DEG.shape, -1) / STRIP_WIDTH_PX, np.float32)


_SLIT_KERNELS = _slit_kernels()
_RAY_MAP = _RAYS.astype(np.complex64).view(np.float32).reshape(*_RAYS.shape, 2)


class LidSlits(NamedTuple):
    """The slit chosen in each strip of the upper lid."""

    orientations_deg: Array
    peaks: Array  # The lash line's height over the corners in each strip, in eye widths.
    profiles: Array  # (strip, offset): the projection around the peak.


class Slits(NamedTuple):
    """All the projections of one eye."""

    lid: LidSlits
    corner: Array

    @property
    def lid_vector(self) -> Array:
        """What the paper's PCA sees of a lid."""
        return self.lid.profiles.ravel()

    @property
    def corner_vector(self) -> Array:
        """What the paper's PCA sees of a corner: horizontal edges only, one number a ray."""
        return np.asarray(self.corner.real.mean(axis=1))


def eye_axes(inner: complex, outer: complex, is_left: bool) -> Axes:
    """The frame of one eye, whose unit is its width. A left eye is mirrored."""
    return Axes((inner + outer) / 2, outer - inner if is_left else inner - outer, is_left)


def eye_patch(image: Array, axes: Axes) -> Array:
    """As shares of the skin's own tone, so that a faint crease counts alike on any skin."""
    patch = PATCH.cut(image, [axes], 3).astype(np.float32)
    tones = patch[16:, 10:66].ravel()
    rank = len(tones) * 4 // 5
    return np.asarray(patch * (4 / (np.partition(tones, rank)[rank] + 2)) - 3.2, np.float32)


def _sobel(patch: Array, dx: int, dy: int) -> Array:
    return cv2.Sobel(patch, cv2.CV_32F, dx, dy, scale=0.25)


def _nearness(margin: Array | None) -> Array:
    """How likely the lashes are in each (strip, row)."""
    likely_y, reach_px = _USUAL_PEAK_Y, _BLIND_REACH_PX
    if margin is not None:
        points = PATCH.anchor + margin * EYE_WIDTH_PX
        likely_y, reach_px = np.interp(STRIP_X, points.real, points.imag) - LASHES_PX, _LED_REACH_PX
    return np.asarray(np.exp(-(((_ROWS - likely_y[:, None]) / reach_px) ** 2)), np.float32)


def lid_slits(patch: Array, margin: Array | None = None) -> LidSlits:
    """In each strip, the projection of the vertical Sobel edges that has the largest variance.

    `margin` holds points on the upper lid in the eye's frame, where they are known.
    """
    nearness = _nearness(margin)
    edges = _sobel(patch, 0, 1)[:, _FIRST_COLUMN : _FIRST_COLUMN + EYE_WIDTH_PX]
    columns = cv2.copyMakeBorder(
        edges.T, 0, 0, _SLIT_REACH_PX, _SLIT_REACH_PX, cv2.BORDER_REPLICATE
    )
    shape, (across, down) = (EYE_WIDTH_PX, 2 * _SLIT_REACH_PX + 1, len(_ROWS)), columns.strides
    windows: Array = np.ndarray(shape, np.float32, columns, 0, (across, down, down))
    projections = _SLIT_KERNELS @ windows.reshape(STRIPS, -1, len(_ROWS))
    near_lid = projections * nearness[:, None]
    variances = np.einsum("sor,sor->so", near_lid, near_lid) - near_lid.sum(axis=2) ** 2 / len(
        _ROWS
    )
    strips, best = np.arange(STRIPS), variances.argmax(axis=1)
    chosen = projections[strips, best]
    # The peak is the step from skin to lashes. A centroid moves smoothly where two rows tie.
    weights = np.maximum(-near_lid[strips, best], 0) ** 6 + 1e-12 * nearness
    peaks_y = weights @ _ROWS / weights.sum(axis=1)
    profiles = [
        np.interp(y + PROFILE_OFFSETS_PX, _ROWS, row)
        for y, row in zip(peaks_y, chosen, strict=True)
    ]
    peaks = (PATCH.anchor.imag - peaks_y) / EYE_WIDTH_PX
    return LidSlits(ORIENTATIONS_DEG[strips, best], peaks, np.array(profiles, np.float32))


def corner_slits(patch: Array) -> Array:
    """Edges along rays from the inner corner, (ray, step), as horizontal + i vertical Sobel."""
    edges = cv2.merge((_sobel(patch, 1, 0), _sobel(patch, 0, 1)))
    return cv2.remap(edges, _RAY_MAP, None, cv2.INTER_LINEAR).view(np.complex64)[..., 0]


def slits_of(image: Array, axes: Axes, margin: Array | None = None) -> Slits:
    """The projections of the eye at `axes` in a picture."""
    patch = eye_patch(image, axes)
    return Slits(lid_slits(patch, margin), corner_slits(patch))
