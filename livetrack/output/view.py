"""The whole picture that the window and `--video` show: the overlay, the trace and the panels."""

from collections import deque
from itertools import groupby

import cv2
import numpy as np

from livetrack.config import Config
from livetrack.driver.observation import openness_of
from livetrack.figure.classes import FigureModel
from livetrack.figure.description import describe_eyes
from livetrack.images import Array, colour
from livetrack.loop import Step
from livetrack.output.overlay import BAR_HEIGHT, Placement, draw_overlay
from livetrack.output.pen import AMBER, GREEN, GREY, INK, Pen
from livetrack.output.sketch_view import sketch_panel
from livetrack.output.terrain_view import LEGEND_WIDTH, draw_legend, paint_survey
from livetrack.results import Result

KEYS = {
    "space": "pause",
    "m": "mirror",
    "t": "terrain labels and pits",
    "k": "sketch of the eye",
    "tab": "follow the next face",
    "a": "take this direction as ahead",
    "r": "start or stop recording",
    "s": "save a snapshot",
    "x": "mute the alarm",
    "h": "this help",
    "q": "quit",
}
_TRACE_S, _MOST_TRACE_POINTS = 6.0, 400
_SKETCH_INTERVAL_S = 0.5
_PANEL_TOP = 76


class View:
    """`longest_side_px` bounds the canvas, so that tiny and huge frames both read well."""

    def __init__(
        self,
        config: Config,
        figure_model: FigureModel,
        longest_side_px: tuple[int, int] | None = None,
    ) -> None:
        self.mirror = self.terrain = self.sketch = self.help = False
        self._config, self._longest_side_px = config, longest_side_px
        self._figure_model = figure_model
        self._trace: deque[tuple[float, float | None]] = deque(maxlen=_MOST_TRACE_POINTS)
        self._shape: tuple[int, ...] = (480, 640)
        self._sketch: tuple[float, Array] | None = None

    def note(self, result: Result) -> None:
        """Adds a frame to the trace, whether or not it is drawn."""
        if not self._trace or self._trace[-1][0] != result.time_s:
            self._trace.append((result.time_s, openness_of(result)))
        while result.time_s - self._trace[0][0] > _TRACE_S:
            self._trace.popleft()

    def render(self, step: Step, status: str = "") -> Array:
        """A new BGR canvas for the step."""
        self.note(step.result)
        canvas, scale = self._backdrop(step)
        pen = Pen(canvas)
        place = Placement(scale, pen.width if self.mirror else None)
        for match in step.matches if self.terrain else ():
            paint_survey(pen, place, match)
        draw_overlay(pen, place, step.result, step.state, self._config)
        self._draw_trace(pen, step.result.time_s)
        if status:
            top = _PANEL_TOP + 6 if step.state.alarms else 18
            pen.text(status, complex(14, top) * pen.unit, 10, backed=True)
        if self.terrain:
            draw_legend(pen, pen.width + complex(-LEGEND_WIDTH - 10, _PANEL_TOP) * pen.unit)
        if self.sketch:
            self._draw_sketch(pen, step)
        if self.help:
            _draw_help(pen)
        return canvas

    def _backdrop(self, step: Step) -> tuple[Array, float]:
        image = step.frame.image
        if image is None:
            image = np.zeros(self._shape, np.uint8)
        self._shape, scale = image.shape, 1.0
        longest_px = max(image.shape[:2])
        if self._longest_side_px:
            scale = (
                min(max(longest_px, self._longest_side_px[0]), self._longest_side_px[1])
                / longest_px
            )
        size = (max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1))
        canvas = colour(image if scale == 1 else cv2.resize(image, size))
        return cv2.flip(canvas, 1) if self.mirror else canvas.copy(), scale

    def _draw_trace(self, pen: Pen, now_s: float) -> None:
        unit = pen.unit
        left, right, bottom = 420 * unit, pen.width - 14 * unit, pen.height - 7 * unit
        pen.text("OPENNESS", complex(left, pen.height - (BAR_HEIGHT - 11) * unit), 8, GREY)

        def placed(age_s: Array, openness: Array) -> Array:
            x = right - (right - left) * age_s / _TRACE_S
            return np.asarray(x + 1j * (bottom - 29 * unit * openness))

        pen.lines(placed(np.array([0, _TRACE_S]), np.array(self._config.eyes.closed_below)), AMBER)
        for seen, points in groupby(self._trace, lambda point: point[1] is not None):
            if seen:
                times_s, openness = np.array(list(points)).T
                pen.lines(placed(now_s - times_s, openness), GREEN)

    def _draw_sketch(self, pen: Pen, step: Step) -> None:
        image, result = step.frame.image, step.result
        corner = complex(10, _PANEL_TOP + 24) * pen.unit
        if image is None or not result.found:
            self._sketch = None
        elif not self._sketch or abs(result.time_s - self._sketch[0]) > _SKETCH_INTERVAL_S:
            figure = describe_eyes(image, result, self._figure_model).get("right")
            if figure:
                self._sketch = (
                    result.time_s,
                    sketch_panel(figure, self._figure_model, round(150 * pen.unit)),
                )
        if self._sketch:
            pen.paste(corner, self._sketch[1])
        else:
            pen.text("The sketch needs an open eye, close up", corner + 6 * pen.unit, backed=True)


def _draw_help(pen: Pen) -> None:
    size = complex(360, 24 * len(KEYS) + 20) * pen.unit
    corner = (complex(pen.width, pen.height) - size) / 2
    pen.panel(corner, size, INK, 0.96)
    for row, (key, meaning) in enumerate(KEYS.items()):
        at = corner + complex(76, 22 + 24 * row) * pen.unit
        pen.text(key, at, 12, GREEN, "right")
        pen.text(meaning, at + 16 * pen.unit, 12)
