"""Cell moments: the zero-order moment of each graded terrain layer in each cell of a grid."""

from functools import lru_cache

import numpy as np

from livetrack.detection import terrain
from livetrack.images import Array

CELL_PX = 3
MOMENTS_PER_CELL = 2 * terrain.LAYER_COUNT
_SIGMA_PX = 0.55
# Keeps sensor noise on a flat wall from being scaled up to look like structure.
_SLOPE_FLOOR = 0.6
# One product with all the layers is quicker than one with each.
_CELL_MEANS = np.eye(terrain.LAYER_COUNT, dtype=np.float32).repeat(CELL_PX**2, axis=1) / CELL_PX**2


def survey_cells(image: Array) -> Array:
    """The terrain's layers, grouped into the cells that the networks read."""
    return terrain.survey(image, _SIGMA_PX, cell_px=CELL_PX)


@lru_cache(maxsize=128)
def _neighbour_mean(block_sizes: tuple[int, ...]) -> Array:
    """Averages each cell with its neighbours in the same block. One cell divides two blocks."""
    block = np.concatenate([[n] * size + [-1] for n, size in enumerate(block_sizes)])[:-1]
    index = np.arange(len(block))
    near = (abs(index[:, None] - index) <= 1) & (block[:, None] == block)
    return np.asarray(near / near.sum(axis=1, keepdims=True), np.float32)


def cell_moments(layers: Array, patch_rows: tuple[int, ...] | None = None) -> Array:
    """Each layer's mean and mean size, shaped (moment, cell row, cell column).

    They are divided by the local mean slope, which takes out the light. `patch_rows` gives the
    heights of patches that were stacked into one image, so that none bleeds into the next.
    """
    count, area, rows, columns = layers.shape
    flat = layers.reshape(count * area, -1)
    moments = np.empty((2 * count, rows * columns), np.float32)
    _CELL_MEANS.dot(flat, out=moments[:count])
    _CELL_MEANS.dot(np.abs(flat), out=moments[count:])
    moments = moments.reshape(-1, rows, columns)
    slope = moments[count + terrain.FX] + moments[count + terrain.FY]
    slope = _neighbour_mean(patch_rows or (rows,)).dot(slope).dot(_neighbour_mean((columns,)).T)
    slope += _SLOPE_FLOOR
    moments /= slope
    return moments
