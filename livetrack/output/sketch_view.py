"""Eyes beside their sketches."""

from collections.abc import Sequence

import cv2
import numpy as np

from livetrack.detection.patches import Patch
from livetrack.figure.classes import FigureModel
from livetrack.figure.description import Figure
from livetrack.figure.sketch import ZOOM, sketch
from livetrack.figure.slits import PATCH, eye_axes
from livetrack.images import Array, colour
from livetrack.output.pen import INK, Pen

_ROW_EYE_WIDTH_PX, _TITLE_PX = 160, 18
_ENLARGED = Patch(
    PATCH.width_px * ZOOM, PATCH.height_px * ZOOM, PATCH.eye_distance_px * ZOOM, PATCH.anchor * ZOOM
)


def sketch_panel(
    figure: Figure, model: FigureModel, eye_width_px: int = _ENLARGED.width_px
) -> Array:
    """The eye and its sketch side by side, each `eye_width_px` wide, over its classes."""
    parameters = figure.parameters
    photo = _ENLARGED.cut(figure.image, [eye_axes(figure.inner, figure.outer, figure.is_left)])
    pair = [
        cv2.normalize(photo, photo, 0, 240, cv2.NORM_MINMAX),
        sketch(parameters, model),
    ]
    both = np.hstack([picture[:, ::-1] if figure.is_left else picture for picture in pair])
    size = (2 * eye_width_px, eye_width_px * PATCH.height_px // PATCH.width_px)
    unit_px = max(eye_width_px / 240, 0.8)
    pen = Pen(np.full((size[1] + round(24 * unit_px), size[0], 3), INK, np.uint8), unit_px)
    pen.paste(0, colour(cv2.resize(both, size, interpolation=cv2.INTER_AREA)))
    side = "left" if figure.is_left else "right"
    caption = f"{side}: eyelid {parameters.eyelid}, corner {parameters.corner}"
    pen.text(caption, complex(size[0] / 2, size[1] + 12 * unit_px), align="centre")
    return pen.canvas


def sketch_sheet(figures: Sequence[Figure], model: FigureModel) -> Array:
    """A panel for each eye, from top to bottom."""
    return np.vstack([sketch_panel(figure, model) for figure in figures])


def sketch_row(title: str, figures: Sequence[Figure], model: FigureModel) -> Array:
    """One picture's eyes in a row, under a title. Every row has the same size."""
    panels = {one.is_left: sketch_panel(one, model, _ROW_EYE_WIDTH_PX) for one in figures}
    height_px, width_px = next(iter(panels.values())).shape[:2]
    pen = Pen(np.full((_TITLE_PX + height_px, 2 * width_px, 3), INK, np.uint8), 0.8)
    # OpenCV 4's fonts hold only ASCII.
    pen.text(title.encode("ascii", "replace").decode(), complex(4, _TITLE_PX / 2))
    for is_left, panel in panels.items():
        pen.paste(complex(is_left * width_px, _TITLE_PX), panel)
    return pen.canvas
