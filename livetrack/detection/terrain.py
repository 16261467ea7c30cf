"""The image as a surface: its derivatives, its twelve topographic labels and its pits.

`survey` is the only place that differentiates. Labels, pits and moments all read its layers.
"""

import math
from enum import IntEnum
from functools import cache
from typing import Any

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


def _positions(pixels: Array, shape: tuple[int, ...], radius_px: int) -> Array:
    """Where pixels of a survey, numbered as it stores them, lie in the image."""
    cell_px = math.isqrt(shape[1])
    y, x, row, column = np.unravel_index(pixels, (cell_px, cell_px, *shape[2:]))
    return np.asarray((column * cell_px + x + radius_px) + 1j * (row * cell_px + y + radius_px))


def _step_to_minimum(fx: Any, fy: Any, stretch: Any, twist: Any, major: Any, minor: Any) -> Any:
    """Newton's step, -H^-1 g, as x + iy. Takes the layers as arrays or as plain numbers."""
    mean, determinant = (major + minor) * 0.5, major * minor
    x = ((stretch - mean) * fx + twist * fy) / determinant
    return x + 1j * ((twist * fx - (stretch + mean) * fy) / determinant)


def pits(layers: Array, least_curvature: float, radius_px: int = 1) -> tuple[Array, Array]:
    """The sub-pixel minima as x + iy in the surveyed image, and how sharply each is curved."""
    flat = layers.reshape(LAYER_COUNT, -1)
    bowls = (flat[MINOR] > least_curvature).nonzero()[0]
    values = flat.take(bowls, axis=1)
    step = _step_to_minimum(*values)
    level = (abs(step) < LEVEL_WITHIN_PX).nonzero()[0]
    return _positions(bowls[level], layers.shape, radius_px) + step[level], values[MINOR, level]


def pixels_near(
    points: Array, within_px: float, shape: tuple[int, ...], radius_px: int = 1
) -> Array:
    """For `have_pits`: a row of pixel indices for each point, in a survey of the given shape."""
    positions = _positions(np.arange(math.prod(shape[1:])), shape, radius_px)
    distances_px = abs(positions - points[:, None])
    return np.argsort(distances_px, kind="stable")[:, : round(np.pi * within_px**2)]


def have_pits(layers: Array, places: Array, least_curvature: float) -> bool:
    """Whether each place holds a pit. Its sharpest bowls are tried first, which is quick."""
    flat = layers.reshape(LAYER_COUNT, -1)
    for pixels, order in zip(places, flat[MINOR].take(places).argsort().tolist(), strict=True):
        for index in reversed(order):
            values = flat[:, pixels[index]].tolist()
            if values[MINOR] <= least_curvature:
                return False
            if abs(_step_to_minimum(*values)) < LEVEL_WITHIN_PX:
                break
        else:
            return False
    return True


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
