"""The image as a surface: its derivatives, its twelve topographic labels and its pits.

`survey` is the only place that differentiates. Labels, pits and moments all read its layers.
"""

import math
from enum import IntEnum
from functools import cache, lru_cache

import cv2
import numpy as np

from livetrack.images import Array

# The layers, along the first axis of a survey. STRETCH is (fxx - fyy) / 2 and TWIST is fxy;
# MAJOR >= MINOR are the Hessian's eigenvalues.
FX, FY, STRETCH, TWIST, MAJOR, MINOR = range(6)
LAYER_COUNT = 6

# On a grid the gradient is never exactly zero: a pixel is level if the zero lies this near.
LEVEL_WITHIN_PX = 0.8


class Label(IntEnum):
    """The topographic primal sketch's twelve kinds of terrain."""

    FLAT = 0
    PEAK = 1
    PIT = 2
    RIDGE = 3
    RAVINE = 4
    RIDGE_SADDLE = 5
    RAVINE_SADDLE = 6
    CONVEX_HILL = 7
    CONCAVE_HILL = 8
    CONVEX_SADDLE_HILL = 9
    CONCAVE_SADDLE_HILL = 10
    SLOPE_HILL = 11


def chebyshev_filters(radius_px: int) -> Array:
    """Rows that estimate the value, slope and curvature at the middle of 2 * radius + 1 samples.

    They are the least-squares fit by discrete Chebyshev polynomials up to degree two.
    """
    linear = np.arange(-radius_px, radius_px + 1.0)
    quadratic = linear**2 - np.mean(linear**2)
    curve = quadratic / (quadratic @ quadratic)
    value = 1 / len(linear) + quadratic[radius_px] * curve
    return np.array([value, linear / (linear @ linear), 2 * curve])


@cache
def _cell_kernels(radius_px: int, cell_px: int) -> Array:
    """The matrix that takes the window around a cell to every layer at each of its pixels."""
    value, slope, curve = chebyshev_filters(radius_px)
    fxx, fyy = np.outer(value, curve), np.outer(curve, value)
    kernels = [np.outer(value, slope), np.outer(slope, value), (fxx - fyy) / 2]
    kernels += [np.outer(slope, slope), (fxx + fyy) / 2, (fxx + fyy) / 2]
    rows = [
        np.pad(kernel, ((y, cell_px - 1 - y), (x, cell_px - 1 - x))).ravel()
        for kernel in kernels
        for y, x in np.ndindex(cell_px, cell_px)
    ]
    return np.array(rows, np.float32)


@cache
def _gaussian(sigma_px: float) -> Array:
    return cv2.getGaussianKernel(2 * int(2 * sigma_px + 0.5) + 1, sigma_px, cv2.CV_32F)


def survey(image: Array, sigma_px: float, radius_px: int = 1, cell_px: int = 1) -> Array:
    """The layers of a grey image, shaped (layer, pixel in the cell, cell row, cell column).

    The first cell starts `radius_px` inside the image. Grouping pixels by cell lets one matrix
    product do all the filtering, and makes a cell's moments a sum over one axis.
    """
    gaussian = _gaussian(sigma_px)
    smooth = cv2.sepFilter2D(image, cv2.CV_32F, gaussian, gaussian)
    rows = (image.shape[0] - 2 * radius_px) // cell_px
    columns = (image.shape[1] - 2 * radius_px) // cell_px
    side = cell_px + 2 * radius_px
    down, right = smooth.strides
    strides = (down, right, cell_px * down, cell_px * right)
    windows: Array = np.ndarray((side, side, rows, columns), np.float32, smooth, 0, strides)
    layers: Array = _cell_kernels(radius_px, cell_px).dot(windows.reshape(side * side, -1))
    layers = layers.reshape(LAYER_COUNT, -1)
    # Not cv2.magnitude: its rounding depends on where the array lies in memory, so replays differ.
    squares = np.square(layers[STRETCH : TWIST + 1])
    spread = np.sqrt(squares[0] + squares[1])
    major, minor = layers[MAJOR], layers[MINOR]
    major += spread
    minor -= spread
    return layers.reshape(LAYER_COUNT, cell_px * cell_px, rows, columns)


def mean_slope(layers: Array) -> float:
    """The root mean square, in grey levels a pixel: a measure of contrast."""
    slopes = layers[:STRETCH].ravel()
    return math.sqrt(2 * slopes.dot(slopes) / len(slopes))


@lru_cache(maxsize=64)
def _positions(shape: tuple[int, ...], radius_px: int) -> Array:
    """Where each pixel of a survey, in the order in which it stores them, lies in the image."""
    cell_px = math.isqrt(shape[1])
    y, x, row, column = np.indices((cell_px, cell_px, *shape[2:]), np.float32, sparse=True)
    across, down = column * cell_px + x + radius_px, row * cell_px + y + radius_px
    return np.asarray(across + 1j * down).ravel()


def pits(layers: Array, least_curvature: float, radius_px: int = 1) -> tuple[Array, Array]:
    """The sub-pixel minima as x + iy in the surveyed image, and how sharply each is curved."""
    flat = layers.reshape(LAYER_COUNT, -1)
    bowls = (flat[MINOR] > least_curvature).nonzero()[0]
    values = flat.take(bowls, axis=1).T.copy()
    # As complex numbers, Newton's step -H^-1 g takes few calls.
    slope, shear, _ = values.view(np.complex64).T
    major, minor = values[:, MAJOR], values[:, MINOR]
    step = (shear * slope.conj() - (major + minor) * 0.5 * slope) / (major * minor)
    level = (abs(step) < LEVEL_WITHIN_PX).nonzero()[0]
    return (_positions(layers.shape, radius_px).take(bowls) + step).take(level), minor.take(level)


def ungrouped(values: Array) -> Array:
    """One layer of a survey, or its labels, as a plain picture."""
    area, rows, columns = values.shape
    side = math.isqrt(area)
    cells = values.reshape(side, side, rows, columns).transpose(2, 0, 3, 1)
    return cells.reshape(rows * side, columns * side)


def labels(layers: Array, least_slope: float, least_curvature: float) -> Array:
    """The `Label` of each pixel. Slopes and curvatures under the two limits count as zero."""
    fx, fy, stretch, twist, major, minor = layers
    angle = 0.5 * np.arctan2(twist, stretch)
    cos, sin = np.cos(angle), np.sin(angle)
    slope_major, slope_minor = fx * cos + fy * sin, fy * cos - fx * sin
    up, down = major > least_curvature, minor < -least_curvature
    bowl, dome = minor > least_curvature, major < -least_curvature
    with np.errstate(divide="ignore", invalid="ignore"):
        step_major, step_minor = abs(slope_major / major), abs(slope_minor / minor)
    level = np.hypot(step_major, step_minor) < LEVEL_WITHIN_PX
    hollow = major + minor > 0
    # A ravine or ridge is level across its more sharply curved direction only.
    on_line = np.where(hollow, step_major, step_minor) < LEVEL_WITHIN_PX / 2
    saddle = up & down
    rules = {
        Label.PIT: level & bowl,
        Label.PEAK: level & dome,
        Label.RAVINE_SADDLE: level & saddle & hollow,
        Label.RIDGE_SADDLE: level & saddle,
        Label.RAVINE: on_line & hollow & up,
        Label.RIDGE: on_line & ~hollow & down,
        Label.CONCAVE_SADDLE_HILL: saddle & hollow,
        Label.CONVEX_SADDLE_HILL: saddle,
        Label.CONCAVE_HILL: up,
        Label.CONVEX_HILL: down,
        Label.SLOPE_HILL: np.hypot(fx, fy) > least_slope,
    }
    choices = [np.uint8(label) for label in rules]
    return np.select(list(rules.values()), choices, np.uint8(Label.FLAT))
