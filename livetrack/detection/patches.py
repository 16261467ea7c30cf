"""Resampling an image into the axes of a pair of eyes: level, and a fixed distance apart.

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
# A bilinear sample covers two pixels, so wider steps would skip some.
_OVERSAMPLE_FROM_STEP_PX = 2.2


def affine(across: complex, down: complex, corner: complex) -> Array:
    """OpenCV's matrix for the map that takes (x, y) to corner + x across + y down."""
    return np.array(((across.real, down.real, corner.real), (across.imag, down.imag, corner.imag)))


class Axes(NamedTuple):
    """A coordinate system in the image. Its unit of length is the distance between the eyes."""

    origin: complex
    axis: complex
    mirrored: bool = False

    def to_image(self, point: complex) -> complex:
        """Where a point of these axes lies in the image."""
        return self.origin + self.axis * (-point.conjugate() if self.mirrored else point)

    def from_image(self, point: complex) -> complex:
        """Where a point of the image lies in these axes."""
        local = (point - self.origin) / self.axis
        return -local.conjugate() if self.mirrored else local

    def error(self, other: "Axes") -> float:
        """How far apart the two put the eyes of a frontal face, in eye distances."""
        shift, stretch = other.origin - self.origin, (other.axis - self.axis) / 2
        return max(abs(shift + stretch), abs(shift - stretch)) / abs(self.axis)


class Pair(NamedTuple):
    """The middles of a person's own right and left eyes."""

    right: complex
    left: complex

    @property
    def distance_px(self) -> float:
        """As it appears in the image."""
        return abs(self.left - self.right)

    @property
    def middle(self) -> complex:
        """Half way between the eyes."""
        return (self.right + self.left) / 2

    def axes(self) -> Axes:
        """The axes in which the eyes lie at -0.5 and 0.5."""
        return Axes(self.middle, self.left - self.right)


class Location(NamedTuple):
    """Where a face is: the middles of its eyes, and its size and roll.

    `axis` is the line from the right eye to the left if the head faced the camera. Unlike the
    line that is seen, it does not shrink to nothing in profile.
    """

    right: complex
    left: complex
    axis: complex

    @classmethod
    def frontal(cls, axes: Axes) -> "Location":
        """A face that looks straight out of the axes."""
        return cls(axes.origin - axes.axis / 2, axes.origin + axes.axis / 2, axes.axis)

    @property
    def size_px(self) -> float:
        """The distance between the eyes as seen from the front."""
        return abs(self.axis)

    @property
    def middle(self) -> complex:
        """Half way between the eyes."""
        return (self.right + self.left) / 2

    def axes(self) -> Axes:
        """The face's own axes."""
        return Axes((self.right + self.left) / 2, self.axis)

    def eye_axes(self) -> tuple[Axes, Axes]:
        """The left eye is mirrored, so that one model serves both."""
        return Axes(self.right, self.axis), Axes(self.left, self.axis, True)

    def shifted(self, shift_px: complex) -> "Location":
        """The same face elsewhere."""
        return Location(self.right + shift_px, self.left + shift_px, self.axis)

    def error(self, other: "Location") -> float:
        """How far the other's worse eye lies from this one's, in eye distances."""
        return max(abs(other.right - self.right), abs(other.left - self.left)) / abs(self.axis)


class Patch(NamedTuple):
    """The shape of a patch. `anchor` is the pixel on which the axes' origin falls."""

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
        """The margin is what the division leaves over."""
        return self.width_px // CELL_PX

    def cut(self, image: Array, places: Sequence[Axes], most_oversampling: int = 2) -> Array:
        """The grey patch in each of the axes, stacked from top to bottom.

        The work is set by the patch's size, not the image's: a shrunk pixel is the mean of a
        bounded number of samples, and only those are turned grey.
        """
        step_px = abs(places[0].axis) / self.eye_distance_px
        factor = min(most_oversampling, 1 + int(step_px / _OVERSAMPLE_FROM_STEP_PX))
        size = (self.width_px * factor, self.height_px * factor)
        stack = np.empty((len(places) * size[1], size[0], *image.shape[2:]), np.uint8)
        # Samples this far apart gain nothing from being placed between pixels.
        flags = _INVERSE_NEAREST if factor > 1 and step_px > 2 * factor else _INVERSE_LINEAR
        anchor = self.anchor * factor + (factor - 1) * (0.5 + 0.5j)
        for index, (origin, axis, mirrored) in enumerate(places):
            step = axis / (self.eye_distance_px * factor)
            across, down = -step if mirrored else step, step * 1j
            corner = origin - across * anchor.real - down * anchor.imag
            matrix = affine(across, down, corner)
            target = stack[index * size[1] : (index + 1) * size[1]]
            cv2.warpAffine(image, matrix, size, target, flags, cv2.BORDER_REPLICATE)
        if factor == 1:
            return grey(stack)
        shrunk_size = (self.width_px, self.height_px * len(places))
        return cv2.resize(grey(stack), shrunk_size, interpolation=cv2.INTER_AREA)

    def to_axes(self, pixels: Array) -> Array:
        """Where pixels of the patch lie in the axes that it was cut in."""
        return (pixels - self.anchor) / self.eye_distance_px
