"""Shapes and paint, for drawing on a portrait's canvas."""

import cv2
import numpy as np

from livetrack.images import Array
from livetrack.training.portraits import CANVAS

UNIT_PX = CANVAS.eye_distance_px
_RING = np.exp(2j * np.pi * np.arange(32) / 32)
_SUBPIXEL_BITS = 3


def outline(centre: complex, width: float, height: float, squareness: float) -> Array:
    """A shape between an ellipse (squareness 2) and a box, sized in eye distances."""
    radius = (abs(_RING.real) ** squareness + abs(_RING.imag) ** squareness) ** (-1 / squareness)
    return np.asarray(
        centre + radius * (_RING.real * width + 1j * _RING.imag * height) * UNIT_PX / 2
    )


def paint(
    image: Array,
    points: Array,
    tones: Array | float,
    opacity: float = 1.0,
    line_px: int = 0,
    softness_px: float = 0.0,
) -> None:
    """Fills a polygon in place, or draws along it if `line_px` is given."""
    corners = np.ascontiguousarray(points, complex).view(float).reshape(-1, 2)
    margin_px = line_px + softness_px + 2
    left, top = np.maximum(corners.min(axis=0) - margin_px, 0).astype(int)
    right, bottom = np.maximum(corners.max(axis=0) + margin_px, 0).astype(int)
    box = np.s_[top:bottom, left:right]
    mask: Array = np.zeros(image[box].shape, np.uint8)
    if not mask.size:
        return
    fixed = [((corners - (left, top)) * 2**_SUBPIXEL_BITS).astype(np.int32)]
    if line_px:
        cv2.polylines(mask, fixed, False, 255, line_px, cv2.LINE_AA, _SUBPIXEL_BITS)
    else:
        cv2.fillPoly(mask, fixed, 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    if softness_px > 0.5:
        mask = cv2.blur(mask, (int(softness_px) * 2 + 1,) * 2)
    wanted = tones[box] if isinstance(tones, np.ndarray) else np.float32(tones)
    image[box] += (wanted - image[box]) * (mask * np.float32(opacity / 255))
