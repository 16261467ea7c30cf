"""One eye of the side panel: enlarged, as terrain and as a sketch, with its class."""

import cv2

from livetrack.detection.patches import affine
from livetrack.figure.classes import FigureModel
from livetrack.figure.description import describe_eyes
from livetrack.figure.sketch import sketch
from livetrack.figure.slits import PATCH
from livetrack.images import Array, colour
from livetrack.loop import Step
from livetrack.output.overlay import STATE_COLOURS, Placement
from livetrack.output.pen import CARD, FAINT, GREY, INK, WHITE, Pen
from livetrack.output.refresh import Refresh
from livetrack.output.terrain_view import paint_labels
from livetrack.results import Eye, Eyelid, EyeState

HEIGHT = 124
_MARGIN, _GAP, _TILE_TOP, _TILE_HEIGHT = 10, 4, 24, 76
# A blink must show in the enlarged eye. The terrain costs five times as much, and the sketch, which
# hardly changes, a hundred times.
_PHOTO_S, _WORDS_S, _TERRAIN_S, _SKETCH_S = 0.06, 0.32, 0.32, 20.0
_SURVEY_PX = 36
# A lid on its way down would stay in the sketch for seconds.
_LEAST_SKETCHED_OPENNESS = 0.8


class EyeCard:
    """`side` is the person's own, `right` or `left`."""

    def __init__(self, pen: Pen, side: str, model: FigureModel) -> None:
        self._pen, self._side, self._model = pen, side, model
        unit = pen.unit
        width = (pen.width - 2 * (_MARGIN + _GAP) * unit) / 3
        self._tiles = [
            pen.part(
                complex(_MARGIN * unit + index * (width + _GAP * unit), _TILE_TOP * unit),
                complex(width, _TILE_HEIGHT * unit),
            )
            for index in range(3)
        ]
        self._photo, self._words = Refresh(_PHOTO_S), Refresh(_WORDS_S)
        self._terrain, self._sketch = Refresh(_TERRAIN_S), Refresh(_SKETCH_S)
        self._sketched: int | None = -1  # Whose eye.
        pen.fill(CARD)

    def draw(self, step: Step, place: Placement, is_exact: bool) -> None:
        """Redraws the parts that are due, or all that follow the frame if `is_exact`."""
        image, result = step.frame.image, step.result
        eye: Eye | None = getattr(result, self._side)
        state, time_s = eye and eye.state, result.time_s
        photo, terrain, drawing = self._tiles
        if self._words.is_due(time_s, state, is_exact):
            self._write(eye)
        is_terrain_due = self._terrain.is_due(time_s, state, is_exact)
        if self._photo.is_due(time_s, state, is_exact or is_terrain_due):
            if eye and image is not None:
                self._enlarge(photo, image, eye, place.side)
            else:
                _blank(photo, "eye")
        if is_terrain_due and eye and state is not EyeState.UNKNOWN:
            cv2.normalize(photo.canvas, terrain.canvas, 0, 255, cv2.NORM_MINMAX)
            paint_labels(
                terrain.canvas, _SURVEY_PX, complex(terrain.width / 2, 0.58 * terrain.height)
            )
        elif is_terrain_due:
            _blank(terrain, "terrain")
        if not eye or state is EyeState.UNKNOWN or result.subject != self._sketched:
            if self._sketched is not None:
                _blank(drawing, "sketch")
            self._sketched = None
        if eye and image is not None and (eye.openness or 0) > _LEAST_SKETCHED_OPENNESS:
            classes = eye.eyelid, eye.corner
            if self._sketch.is_due(time_s, classes, self._sketched is None):
                self._draw_sketch(drawing, image, step, place.side)

    def _enlarge(self, tile: Pen, image: Array, eye: Eye, side: int) -> None:
        """Level, and framed as the sketch is."""
        inner, outer = complex(*eye.inner), complex(*eye.outer)
        rightwards = inner - outer if self._side == "right" else outer - inner
        step = rightwards / PATCH.eye_distance_px * PATCH.width_px / tile.width
        across, down = side * step, 1j * step
        corner = (inner + outer) / 2 - across * tile.width / 2
        corner -= down * tile.height * PATCH.anchor.imag / PATCH.height_px
        matrix = affine(across, down, corner)
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (tile.width, tile.height)
        tile.paste(0, colour(cv2.warpAffine(image, matrix, size, flags=flags)))

    def _draw_sketch(self, tile: Pen, image: Array, step: Step, side: int) -> None:
        if figure := describe_eyes(image, step.result, self._model).get(self._side):
            picture = cv2.resize(sketch(figure.parameters, self._model), (tile.width, tile.height))
            tile.paste(0, colour(picture[:, ::-1] if figure.is_left == (side > 0) else picture))
            self._sketched = step.result.subject

    def _write(self, eye: Eye | None) -> None:
        pen, unit = self._pen, self._pen.unit
        foot = (_TILE_TOP + _TILE_HEIGHT) * unit + 1
        pen.panel(0, complex(pen.width, _TILE_TOP * unit - 1), CARD, 1)
        pen.panel(1j * foot, complex(pen.width, pen.height), CARD, 1)
        pen.text(f"{self._side.upper()} EYE", complex(_MARGIN, 13) * unit, 8, GREY)
        state = eye.state if eye else EyeState.UNKNOWN
        is_open = eye and state is EyeState.OPEN
        words = f"open {round(eye.openness or 0, 1):.0%}" if eye and is_open else str(state)
        pen.text(words, pen.width + complex(-_MARGIN, 13) * unit, 10, STATE_COLOURS[state], "right")
        for x, part in ((_MARGIN * unit, "eyelid"), (pen.width / 2, "corner")):
            at = complex(x, (foot + pen.height) / 2)
            at += pen.text(part, at, 9, GREY) + 5 * unit
            if eye and (name := getattr(eye, part)) != Eyelid.UNKNOWN:
                pen.text(f"{name} {getattr(eye, f'{part}_confidence'):.0%}", at, 9, WHITE)
            else:
                pen.text("unknown", at, 9, FAINT)


def _blank(tile: Pen, name: str) -> None:
    tile.fill(INK)
    tile.text(name, complex(tile.width, tile.height) / 2, 9, FAINT, "centre")
