"""Text, panels and marks that look the same at any picture size and on OpenCV 4 and 5."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, TypeAlias

import cv2
import numpy as np

from livetrack.images import Array

Colour: TypeAlias = tuple[int, int, int]

WHITE, GREY, INK = (245, 245, 245), (175, 172, 168), (30, 24, 20)
GREEN, AMBER, RED, BLUE = (130, 230, 90), (40, 185, 255), (50, 45, 225), (255, 200, 90)
CARD, FAINT = (46, 38, 33), (88, 78, 72)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 4
_LEAST_TEXT_PX = 6
# OpenCV puts each letter on a whole pixel, which spaces small ones unevenly.
_OVERSAMPLING = 2


@lru_cache(maxsize=512)
def _lettering(text: str, height_px: int, colour: Colour, most_px: float) -> tuple[Array, Array]:
    """Rendered once: what shows through the text, and the text's own colours."""
    large_px = _OVERSAMPLING * height_px
    scale = large_px / cv2.getTextSize("H", _FONT, 10, 1)[0][1] * 10
    # OpenCV 4 draws strokes of this width. To OpenCV 5, all over 1 is bold.
    weight = 1 + height_px // 17 if hasattr(cv2, "FontFace") else round(large_px / 8)
    width = cv2.getTextSize(text, _FONT, scale, weight)[0][0] // _OVERSAMPLING + 2
    if width > most_px and height_px > _LEAST_TEXT_PX:
        return _lettering(text, height_px - 1, colour, most_px)
    height = round(1.7 * height_px)
    large = np.zeros((_OVERSAMPLING * height, _OVERSAMPLING * width), np.uint8)
    baseline = (_OVERSAMPLING, _OVERSAMPLING * round(1.25 * height_px))
    cv2.putText(large, text, baseline, _FONT, scale, 255, weight, cv2.LINE_AA)
    small = cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)
    mask = cv2.cvtColor(small, cv2.COLOR_GRAY2BGR)
    return 255 - mask, cv2.multiply(mask, np.array([*colour, 0.0]), scale=1 / 255)


class Pen:
    """Draws on a BGR image in place. Points are x + iy in pixels; sizes are in `unit`s."""

    def __init__(self, canvas: Array, unit_px: float | None = None) -> None:
        self.canvas = canvas
        self.height, self.width = canvas.shape[:2]
        self.unit = unit_px or max(min(self.width / 860, self.height / 600), 0.5)
        self._line_px = max(round(self.unit * 1.1), 1)

    def part(self, corner: complex, size: complex) -> "Pen":
        """A pen for a box of this canvas, which it cannot draw outside of."""
        return Pen(self._area(corner, round(size.real), round(size.imag))[0], self.unit)

    def fill(self, colour: Colour) -> None:
        """Paints the whole canvas."""
        self.canvas[:] = _flat((self.width, 3), colour)

    def _area(self, corner: complex, width: int, height: int) -> tuple[Array, tuple[slice, slice]]:
        """The part of a box that lies on the canvas, and which part of the box that is."""
        x, y = round(corner.real), round(corner.imag)
        left, top = max(x, 0), max(y, 0)
        area = self.canvas[top : max(y + height, 0), left : max(x + width, 0)]
        return area, np.s_[top - y : top - y + area.shape[0], left - x : left - x + area.shape[1]]

    def panel(
        self, corner: complex, size: complex, colour: Colour = INK, opacity: float = 0.72
    ) -> None:
        """A box that the picture shows through."""
        area, _ = self._area(corner, round(size.real), round(size.imag))
        if opacity == 1:
            Pen(area).fill(colour)
        elif area.size:
            cv2.addWeighted(area, 1 - opacity, _flat(area.shape, colour), opacity, 0, area)

    def paste(self, corner: complex, picture: Array) -> None:
        """Copies a BGR picture in."""
        area, part = self._area(corner, picture.shape[1], picture.shape[0])
        area[:] = picture[part]

    def text(
        self,
        text: str,
        at: complex,
        size: float = 11,
        colour: Colour = WHITE,
        align: Literal["left", "centre", "right"] = "left",
        backed: bool = False,
        most_px: float = math.inf,
    ) -> int:
        """`at` is level with the middle of the letters, which shrink to fit. Gives the width."""
        clear, ink = _lettering(text, max(round(size * self.unit), _LEAST_TEXT_PX), colour, most_px)
        height, width = ink.shape[:2]
        corner = at - complex(width * {"left": 0, "centre": 0.5, "right": 1}[align], 0.45 * height)
        if backed:
            margin = complex(6, 3) * self.unit
            self.panel(corner - margin, complex(width, height) + 2 * margin)
        area, part = self._area(corner, width, height)
        if area.size:
            cv2.add(cv2.multiply(area, clear[part], scale=1 / 255), ink[part], area)
        return int(width)

    def lines(self, points: Array | list[complex], colour: Colour, closed: bool = False) -> None:
        """Joins the points."""
        self.strokes([points], colour, closed)

    def strokes(
        self, strokes: Iterable[Array | list[complex]], colour: Colour, closed: bool = False
    ) -> None:
        """Joins the points of each. One call costs little more than a single line."""
        fixed = [
            (np.array(points, complex).view(float) * 2**_SUBPIXEL_BITS)
            .astype(np.int32)
            .reshape(-1, 2)
            for points in strokes
        ]
        cv2.polylines(
            self.canvas, fixed, closed, colour, self._line_px, cv2.LINE_AA, _SUBPIXEL_BITS
        )

    def circle(
        self, centre: complex, radius_px: float, colour: Colour, filled: bool = False
    ) -> None:
        """A ring, or a dot."""
        x, y, radius = (round(v * 2**_SUBPIXEL_BITS) for v in (centre.real, centre.imag, radius_px))
        line_px = cv2.FILLED if filled else self._line_px
        cv2.circle(self.canvas, (x, y), radius, colour, line_px, cv2.LINE_AA, _SUBPIXEL_BITS)


@lru_cache(maxsize=32)
def _flat(shape: tuple[int, ...], colour: Colour) -> Array:
    return np.full(shape, colour, np.uint8)
