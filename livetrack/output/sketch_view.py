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

_ENLARGED = Patch(
    PATCH.width_px * ZOOM, PATCH.height_px * ZOOM, PATCH.eye_distance_px * ZOOM, PATCH.anchor * ZOOM
)


def sketch_panel(
    figure: Figure, model: FigureModel, eye_width_px: int = _ENLARGED.width_px
) -> Array:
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
    return np.vstack([sketch_panel(figure, model) for figure in figures])
