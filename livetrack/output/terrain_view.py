"""The topographic labels and pits of a region, in colour, with a legend."""

import cv2
import numpy as np

from livetrack.detection import terrain
from livetrack.detection.matcher import Match, region_around
from livetrack.detection.patches import Pair, affine
from livetrack.detection.terrain import Label
from livetrack.images import Array, colour, grey
from livetrack.output.overlay import Placement
from livetrack.output.pen import INK, WHITE, Colour, Pen
from livetrack.results import Result

LEGEND_WIDTH = 180
_COLOURS: dict[Label, Colour] = {
    Label.PIT: (60, 50, 255),
    Label.PEAK: (255, 255, 255),
    Label.RAVINE: (130, 40, 30),
    Label.RIDGE: (110, 235, 255),
    Label.RAVINE_SADDLE: (200, 60, 190),
    Label.RIDGE_SADDLE: (40, 140, 250),
    Label.CONCAVE_HILL: (215, 140, 60),
    Label.CONVEX_HILL: (110, 185, 215),
    Label.CONCAVE_SADDLE_HILL: (175, 175, 90),
    Label.CONVEX_SADDLE_HILL: (120, 190, 130),
    Label.SLOPE_HILL: (140, 140, 140),
    Label.FLAT: (75, 75, 75),
}
_PALETTE = np.array([_COLOURS[label] for label in Label], np.uint8)
_CHOSEN: Colour = (0, 255, 255)
# As shares of the mean slope, so that dim and bright faces get like labels.
_SURVEY_LEAST_SLOPE, _SURVEY_LEAST_CURVATURE = 0.15, 0.11
_SURVEY_WIDTH_PX = 150
_PICTURE_SIDE_PX = 450
_SIGMA_PX, _RADIUS_PX = 1.3, 2
_LEAST_SLOPE, _LEAST_CURVATURE, _LEAST_PIT_CURVATURE = 0.6, 0.12, 0.4


def paint_survey(pen: Pen, place: Placement, match: Match) -> None:
    """Paints the terrain that a match was made in. Rings its pits, and joins the chosen."""
    survey = match.survey
    if survey is None:
        return
    slope = terrain.mean_slope(survey.layers)
    labels = terrain.labels(
        survey.layers, _SURVEY_LEAST_SLOPE * slope, _SURVEY_LEAST_CURVATURE * slope
    )
    painted = cv2.cvtColor(_PALETTE[terrain.ungrouped(labels)], cv2.COLOR_BGR2BGRA)

    def on_canvas(point: complex) -> complex:
        at = survey.axes.to_image(point)
        return place(at.real, at.imag)

    patch = survey.patch
    margin_px = (patch.width_px - painted.shape[1]) // 2
    first = (margin_px * (1 + 1j) - patch.anchor) / patch.eye_distance_px
    corner = on_canvas(first)
    across, down = (on_canvas(first + step / patch.eye_distance_px) - corner for step in (1, 1j))
    # Only the box around the patch is touched, which is a small part of a large canvas.
    rows, columns = painted.shape[:2]
    extent = np.array([0, columns, 0, columns]) * across + np.array([0, 0, rows, rows]) * down
    extent += corner - (across + down) / 2
    start = complex(max(int(extent.real.min()), 0), max(int(extent.imag.min()), 0))
    area = pen.part(start, complex(extent.real.max(), extent.imag.max()) - start).canvas
    if not area.size:
        return
    matrix = affine(across, down, corner - start)
    warped = cv2.warpAffine(painted, matrix, area.shape[1::-1], flags=cv2.INTER_NEAREST)
    blend = cv2.addWeighted(cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR), 0.7, area, 0.3, 0)
    cv2.copyTo(blend, cv2.extractChannel(warped, 3), area)
    for pit in survey.pits:
        pen.circle(on_canvas(pit), 0.6 * abs(across), WHITE)
    chosen = [on_canvas(pit) for pit in survey.chosen if pit is not None]
    for pit in chosen:
        pen.circle(pit, 0.9 * abs(across), _CHOSEN, filled=True)
    if len(chosen) == 2:
        pen.lines(chosen, _CHOSEN)


def paint_labels(
    area: Array, survey_px: int = _SURVEY_WIDTH_PX, eye: complex | None = None
) -> None:
    """Surveys a BGR picture with its longer side at `survey_px`, and paints over it in place.

    Every pit is ringed, or only the one nearest to `eye`.
    """
    height, width = area.shape[:2]
    scale = survey_px / max(height, width)
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    small = cv2.resize(grey(area), size, interpolation=cv2.INTER_AREA)
    small = cv2.copyMakeBorder(
        small, _RADIUS_PX, _RADIUS_PX, _RADIUS_PX, _RADIUS_PX, cv2.BORDER_REPLICATE
    )
    layers = terrain.survey(small, _SIGMA_PX, _RADIUS_PX)
    labelled = _PALETTE.take(terrain.labels(layers, _LEAST_SLOPE, _LEAST_CURVATURE)[0], axis=0)
    painted = cv2.resize(labelled, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    pen = Pen(cv2.addWeighted(painted, 0.8, area, 0.2, 0), 1.0)
    pits = terrain.pits(layers, _LEAST_PIT_CURVATURE, _RADIUS_PX)[0]
    pits = (pits - (_RADIUS_PX - 0.5) * (1 + 1j)) / scale
    for pit in (pits if eye is None else pits[np.argsort(abs(pits - eye))[:1]]).tolist():
        pen.circle(pit, 2.2 / scale, WHITE)
    area[:] = pen.canvas


def terrain_picture(image: Array, result: Result) -> Array:
    """The face, or the whole picture if there is none, beside its labels and the legend."""
    if result.right and result.left:
        pair = Pair(*(complex(eye.x, eye.y) for eye in (result.right, result.left)))
        at = region_around(pair.axes(), 1.4, image)
        image = image[at.y : at.y + at.height, at.x : at.x + at.width]
    scale = _PICTURE_SIDE_PX / max(image.shape[:2])
    width, height = (max(round(side * scale), 1) for side in image.shape[1::-1])
    face = colour(
        cv2.resize(
            image, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        )
    )
    pen = Pen(np.full((_PICTURE_SIDE_PX, 2 * width + 2 * LEGEND_WIDTH, 3), INK, np.uint8), 2.0)
    pen.paste(0, np.hstack((face, face)))
    paint_labels(pen.canvas[:height, width : 2 * width])
    draw_legend(pen, 2 * width)
    return pen.canvas


def draw_legend(pen: Pen, corner: complex, rows: int = len(Label)) -> None:
    """The colour of each label, in columns of so many rows."""
    for index, (label, tint) in enumerate(_COLOURS.items()):
        column, row = divmod(index, rows)
        at = corner + complex(10 + LEGEND_WIDTH * column, 13 + 18 * row) * pen.unit
        pen.panel(at - 6j * pen.unit, (12 + 12j) * pen.unit, tint, 1.0)
        name = "pit (ringed)" if label is Label.PIT else label.name.lower().replace("_", " ")
        pen.text(name, at + 20 * pen.unit, 9)
