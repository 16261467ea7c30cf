"""Describing a patch of topographic labels: the paper's Hu moments, and Wang's histogram."""

import numpy as np

from livetrack.detection.terrain import Label
from livetrack.images import Array

# The patch is 0.6 by 0.4 eye distances, sampled on this grid in the frame of the pair.
_COLUMNS, _ROWS = 18, 12
_y, _x = (np.indices((_ROWS, _COLUMNS)).reshape(2, -1) + 0.5) / _COLUMNS
PATCH_GRID = (0.6 * (_x - 0.5 + 1j * (_y - _ROWS / _COLUMNS / 2))).astype(np.complex64)

HU_LABELS = (
    Label.RAVINE,
    Label.CONVEX_HILL,
    Label.CONCAVE_HILL,
    Label.CONVEX_SADDLE_HILL,
    Label.CONCAVE_SADDLE_HILL,
)
_z = PATCH_GRID / 0.6 * _COLUMNS
_POWERS = np.array([_z**0, _z, _z**2, abs(_z) ** 2, _z**3, _z**2 * _z.conj()], np.complex64)
_POWERS_AS_REALS = np.ascontiguousarray(_POWERS.T).view(np.float32)
# Each invariant's degree in the moments. Its root of that degree is spread more like a Gaussian.
_HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])


def sample_patches(labels: Array, centres: Array, axes: Array) -> Array:
    """The labels around each centre, a row each. `axes` run from the right eye to the left."""
    points = centres[:, None].astype(np.complex64) + axes[:, None].astype(np.complex64) * PATCH_GRID
    rows = np.clip(points.imag + 0.5, 0, labels.shape[0] - 1).astype(np.intp)
    columns = np.clip(points.real + 0.5, 0, labels.shape[1] - 1).astype(np.intp)
    return np.asarray(labels[rows, columns])


def mirrored(patches: Array) -> Array:
    """The patches flipped from left to right."""
    return patches.reshape(*patches.shape[:-1], _ROWS, _COLUMNS)[..., ::-1].reshape(patches.shape)


def region_moments(patches: Array) -> tuple[Array, Array]:
    """For each patch and label: Hu's seven invariants, and the region's place in the patch.

    The place is its area, centroid and spread. Both results are (patch, label, number).
    """
    regions = patches[:, None] == np.array(HU_LABELS, np.uint8)[:, None]
    sums = regions.reshape(-1, patches.shape[1]).astype(np.float32) @ _POWERS_AS_REALS
    count, z, z2, zz, z3, z2z = sums.view(np.complex64).T
    area = np.maximum(count.real, 1)
    centre = z / area
    # Central moments in complex form, from which Hu's polynomials are a product each.
    c11 = zz.real - area * abs(centre) ** 2
    c20 = z2 - area * centre**2
    c30 = z3 - 3 * centre * z2 + 2 * area * centre**3
    c21 = z2z - centre.conj() * z2 - 2 * centre * zz + 2 * area * centre**2 * centre.conj()
    spread = c11 / area, c20.real / area, c20.imag / area
    place = np.stack((np.sqrt(count.real), centre.real, centre.imag, *spread), axis=1)
    c11, c20, c30, c21 = c11 / area**2, c20 / area**2, c30 / area**2.5, c21 / area**2.5
    skew, third = c30 * c21.conj() ** 3, c20 * c21.conj() ** 2
    hu = (c11, abs(c20) ** 2, abs(c30) ** 2, abs(c21) ** 2, skew.real, third.real, skew.imag)
    shape = (len(patches), len(HU_LABELS))
    return np.stack(hu, axis=1).reshape(*shape, 7), place.reshape(*shape, 6)


def hu_descriptor(patches: Array) -> Array:
    """35 Hu moments, then 30 numbers that say where each of the five regions lies."""
    hu, place = region_moments(patches)
    tamed = np.sign(hu) * np.log1p(4 * abs(hu) ** (1 / _HU_DEGREES).astype(np.float32))
    count = len(HU_LABELS)
    return np.hstack((tamed.reshape(-1, 7 * count), place.reshape(-1, 6 * count)))


def histogram_descriptor(patches: Array) -> Array:
    """The share of the patch that each of the twelve labels takes."""
    shares = [(patches == label).mean(axis=1, dtype=np.float32) for label in Label]
    return np.asarray(np.sqrt(np.stack(shares, axis=1)))
