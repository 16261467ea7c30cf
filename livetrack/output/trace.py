"""The last seconds of the eyes' openness, as a curve."""

import math
from collections import deque

import numpy as np

from livetrack.driver.observation import openness_of
from livetrack.output.pen import AMBER, GREEN, GREY, Pen
from livetrack.results import Result

# The second bounds the work for a source of any rate.
_SHOWN_S, _MOST_POINTS = 8.0, 500


class Trace:
    """The amber line is the openness at which eyes count as closed."""

    def __init__(self, closed_below: float) -> None:
        self._closed_below = closed_below
        self._points: deque[complex] = deque(maxlen=_MOST_POINTS)  # Time + i openness.

    def note(self, result: Result) -> None:
        """Adds a frame, whether or not it is drawn."""
        openness, points = openness_of(result), self._points
        points.append(complex(result.time_s, math.nan if openness is None else openness))
        while result.time_s - points[0].real > _SHOWN_S:
            points.popleft()

    def clear(self) -> None:
        """Forgets every frame."""
        self._points.clear()

    def draw(self, pen: Pen) -> None:
        """Over the pen's whole canvas. The curve breaks where the eyes were not seen."""
        unit = pen.unit
        left, right, top, bottom = (
            12 * unit,
            pen.width - 12 * unit,
            24 * unit,
            pen.height - 7 * unit,
        )
        pen.text("OPENNESS", complex(left, 12 * unit), 8, GREY)
        closed_y = bottom - (bottom - top) * self._closed_below
        pen.panel(complex(left, closed_y), complex(right - left, 1), AMBER, 1)
        points = np.array(self._points, complex)
        x = right - (right - left) * (points.real[-1:] - points.real) / _SHOWN_S
        curve = x + 1j * (bottom - (bottom - top) * points.imag)
        edges = np.flatnonzero(np.diff(np.isfinite(curve), prepend=False, append=False))
        for start, end in edges.reshape(-1, 2):
            pen.lines(curve[start:end], GREEN)
