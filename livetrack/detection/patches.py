"""Resampling an image into the frame of a pair of eyes: level, and a fixed distance apart.

Points are complex numbers, x + iy, so that turning and scaling is one multiplication.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from livetrack.detection.moments import CELL_PX
from livetrack.images import Array, grey

_INVERSE_NEAREST = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
_INVERSE_LINEAR = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_OVERSAMPLE_FROM_STEP_PX = 2.2


class Axes(NamedTuple):
    """A frame of reference in the image. Its unit of length is the distance between the eyes."""

    origin: complex
    axis: complex
    mirrored: bool = False

    def to_image(self, point: complex) -> complex:
        return self.origin + self.axis * (-point.conjugate() if self.mirrored else point)

    def from_image(self, point: complex) -> complex:
        local = (point - self.origin) / self.axis
        return -local.conjugate() if self.mirrored else local


class Pair(NamedTuple):
    """The middles of a person's own right and left eyes."""

    right: complex
    left: complex

    @property
    def distance_px(self) -> float:
        return abs(self.left - self.right)

    @property
    def middle(self) -> complex:
        return (self.right + self.left) / 2

    def axes(self) -> Axes:
        return Axes(self.middle, self.left - self.right)

    def eye_axes(self) -> tuple[Axes, Axes]:
        """The left eye is mirrored, so that one model serves both."""
        axis = self.left - self.right
        return Axes(self.right, axis), Axes(self.left, axis, True)

    def error(self, other: "Pair") -> float:
        """How far the other pair's worse eye lies from this pair's, in eye distances."""
        return max(abs(other.right - self.right), abs(other.left - self.left)) / self.distance_px


class Patch(NamedTuple):
    """The shape of a patch. `anchor` is the pixel on which a frame's origin falls."""

    width_px: int
    height_px: int
    eye_distance_px: float
    anchor: complex

    @property
    def cell_rows(self) -> int:
        """One row of cells is spent on the margin that the filters need."""
        return self.height_px // CELL_PX - 1

    @property
    def cell_columns(self) -> int:
        return self.width_px // CELL_PX

    def cut(self, image: Array, frames: Sequence[Axes], most_oversampling: int = 2) -> Array:
        """The grey patch in each frame, stacked from top to bottom.

        The work is set by the patch's size, not the image's: a shrunk pixel is the mean of a
        bounded number of samples, and only those are turned grey.
        """
        step_px = abs(frames[0].axis) / self.eye_distance_px
        factor = min(most_oversampling, 1 + int(step_px / _OVERSAMPLE_FROM_STEP_PX))
        size = (self.width_px * factor, self.height_px * factor)
        stack = np.empty((len(frames) * size[1], size[0], *image.shape[2:]), np.uint8)
        # Samples this far apart gain nothing from being placed between pixels.
        flags = _INVERSE_NEAREST if factor > 1 and step_px > 2 * factor else _INVERSE_LINEAR
        anchor = self.anchor * factor + (factor - 1) * (0.5 + 0.5j)
        for index, (origin, axis, mirrored) in enumerate(frames):
            step = axis / (self.eye_distance_px * factor)
            across, down = -step if mirrored else step, step * 1j
            corner = origin - across * anchor.real - down * anchor.imag
            matrix = np.array(
                ((across.real, down.real, corner.real), (across.imag, down.imag, corner.imag))
            )
            target = stack[index * size[1] : (index + 1) * size[1]]
            cv2.warpAffine(image, matrix, size, target, flags, cv2.BORDER_REPLICATE)
        if factor == 1:
            return grey(stack)
        shrunk_size = (self.width_px, self.height_px * len(frames))
        return cv2.resize(grey(stack), shrunk_size, interpolation=cv2.INTER_AREA)

    def to_axes(self, pixels: Array) -> Array:
        return (pixels - self.anchor) / self.eye_distance_px


# Equal widths let the face and both eyes be surveyed as one array.
FACE = Patch(38, 36, 16.0, 17 + 11j)
EYE = Patch(38, 27, 52.0, 18.5 + 14j)
