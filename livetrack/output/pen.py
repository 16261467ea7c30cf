"""Text, panels and marks that look the same at any picture size and on OpenCV 4 and 5."""

from functools import lru_cache
from typing import Literal, TypeAlias

import cv2
import numpy as np

from livetrack.images import Array

Colour: TypeAlias = tuple[int, int, int]

WHITE, GREY, INK = (245, 245, 245), (175, 172, 168), (30, 24, 20)
GREEN, AMBER, RED, BLUE = (130, 230, 90), (40, 185, 255), (50, 45, 225), (255, 200, 90)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 4


@lru_cache(maxsize=512)
def _lettering(text: str, height_px: int, colour: Colour) -> tuple[Array, Array]:
    """Rendered once: what shows through the text, and the text's own colours."""
    scale = height_px / cv2.getTextSize("H", _FONT, 10, 1)[0][1] * 10
    weight = 1 + height_px // 17
    (width, _), _ = cv2.getTextSize(text, _FONT, scale, weight)
    mask = np.zeros((round(1.7 * height_px), width + 2, 3), np.uint8)
    baseline = (1, round(1.25 * height_px))
    cv2.putText(mask, text, baseline, _FONT, scale, (255, 255, 255), weight, cv2.LINE_AA)
    return 255 - mask, cv2.multiply(mask, np.array([*colour, 0.0]), scale=1 / 255)


class Pen:
    """Draws on a BGR image in place. Points are x + iy in pixels; sizes are in `unit`s."""

    def __init__(self, canvas: Array, unit_px: float | None = None) -> None:
        self.canvas = canvas
        self.height, self.width = canvas.shape[:2]
        self.unit = unit_px or max(min(self.width / 860, self.height / 600), 0.5)
        self._line_px = max(round(self.unit * 0.9), 1)

    def _area(self, corner: complex, width: int, height: int) -> tuple[Array, tuple[slice, slice]]:
        """The part of a box that lies on the canvas, and which part of the box that is."""
        x, y = round(corner.real), round(corner.imag)
        left, top = max(x, 0), max(y, 0)
        area = self.canvas[top : max(y + height, 0), left : max(x + width, 0)]
        return area, np.s_[top - y : top - y + area.shape[0], left - x : left - x + area.shape[1]]

    def panel(
        self, corner: complex, size: complex, colour: Colour = INK, opacity: float = 0.72
    ) -> None:
        area, _ = self._area(corner, round(size.real), round(size.imag))
        if area.size:
            cv2.addWeighted(area, 1 - opacity, _flat(area.shape, colour), opacity, 0, area)

    def paste(self, corner: complex, picture: Array) -> None:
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
    ) -> None:
        """`at` is level with the middle of the letters."""
        clear, ink = _lettering(text, max(round(size * self.unit), 7), colour)
        height, width = ink.shape[:2]
        corner = at - complex(width * {"left": 0, "centre": 0.5, "right": 1}[align], 0.45 * height)
        if backed:
            margin = complex(6, 3) * self.unit
            self.panel(corner - margin, complex(width, height) + 2 * margin)
        area, part = self._area(corner, width, height)
        if area.size:
            cv2.add(cv2.multiply(area, clear[part], scale=1 / 255), ink[part], area)

    def lines(self, points: Array | list[complex], colour: Colour, closed: bool = False) -> None:
        fixed = (np.array(points, complex).view(float) * 2**_SUBPIXEL_BITS).astype(np.int32)
        line = [fixed.reshape(-1, 2)]
        cv2.polylines(self.canvas, line, closed, colour, self._line_px, cv2.LINE_AA, _SUBPIXEL_BITS)

    def circle(
        self, centre: complex, radius_px: float, colour: Colour, filled: bool = False
    ) -> None:
        x, y, radius = (round(v * 2**_SUBPIXEL_BITS) for v in (centre.real, centre.imag, radius_px))
        line_px = cv2.FILLED if filled else self._line_px
        cv2.circle(self.canvas, (x, y), radius, colour, line_px, cv2.LINE_AA, _SUBPIXEL_BITS)


@lru_cache(maxsize=32)
def _flat(shape: tuple[int, ...], colour: Colour) -> Array:
    return np.full(shape, colour, np.uint8)
